//! The read buffer. It holds the whole of the record being read, and knows its line.

use std::io::{self, ErrorKind};

use crate::Error;
use crate::error::{Cause, cause};

const FIRST_SIZE: usize = 1 << 16;

pub(crate) struct Buffer {
    bytes: Vec<u8>,
    /// `bytes[start..end]` is the *window*: what has been read and not yet consumed.
    start: usize,
    end: usize,
    /// The line at `start`.
    line: u64,
    exhausted: bool,
    /// Whether the source has failed, or the window has outgrown its limit.
    pub is_stuck: bool,
    /// The largest window.
    pub limit: usize,
}

impl Buffer {
    pub fn new(limit: usize) -> Buffer {
        Buffer {
            bytes: Vec::new(),
            start: 0,
            end: 0,
            line: 1,
            exhausted: false,
            is_stuck: false,
            limit,
        }
    }
}

/// A buffer and its source. Positions count from the window's start, so reading keeps them valid.
/// No method reads unless it cannot answer otherwise.
pub(crate) struct Input<'a> {
    pub buffer: &'a mut Buffer,
    pub read: &'a mut dyn FnMut(&mut [u8]) -> io::Result<usize>,
}

pub(crate) fn count_lines(text: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', text).count() as u64
}

impl Input<'_> {
    #[inline]
    pub fn window(&self) -> &[u8] {
        &self.buffer.bytes[self.buffer.start..self.buffer.end]
    }

    #[inline]
    pub fn line(&self) -> u64 {
        self.buffer.line
    }

    pub fn consume(&mut self, length: usize) {
        self.consume_counted(length, count_lines(&self.window()[..length]));
    }

    /// `consume`, for a caller that has counted the line ends on its way.
    #[inline]
    pub fn consume_counted(&mut self, length: usize, lines: u64) {
        debug_assert_eq!(lines, count_lines(&self.window()[..length]));
        self.buffer.line += lines;
        self.buffer.start += length;
    }

    #[cold]
    pub fn error(&self, at: usize, cause: Cause) -> Error {
        Error { line: self.line() + count_lines(&self.window()[..at]), cause }
    }

    /// Extends the window. False at the end of the source.
    #[cold]
    fn more(&mut self) -> Result<bool, Error> {
        let buffer = &mut *self.buffer;
        if buffer.exhausted {
            return Ok(false);
        }
        if buffer.start > 0 {
            buffer.bytes.copy_within(buffer.start..buffer.end, 0);
            (buffer.start, buffer.end) = (0, buffer.end - buffer.start);
        }
        let limit = buffer.limit;
        if buffer.end >= limit {
            buffer.is_stuck = true;
            return Err(
                self.error(0, cause!("the record is longer than the limit of {limit} bytes"))
            );
        }
        if buffer.end == buffer.bytes.len() {
            buffer.bytes.resize((2 * buffer.end).max(FIRST_SIZE).min(limit), 0);
        }
        loop {
            match (self.read)(&mut self.buffer.bytes[self.buffer.end..]) {
                Ok(length) => {
                    self.buffer.end += length;
                    self.buffer.exhausted = length == 0;
                    return Ok(length > 0);
                }
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => {
                    self.buffer.is_stuck = true;
                    return Err(
                        self.error(self.buffer.end, cause!("cannot read the input: {error}"))
                    );
                }
            }
        }
    }

    /// The byte at a position; `None` past the end of the source.
    #[inline]
    pub fn byte(&mut self, at: usize) -> Result<Option<u8>, Error> {
        while at >= self.window().len() && self.more()? {}
        Ok(self.window().get(at).copied())
    }

    /// Shows `search` everything from a position on, piece by piece and each byte once, until it
    /// finds something. Returns where that is; `None` at the end of the source.
    #[inline]
    pub fn find(
        &mut self,
        mut from: usize,
        mut search: impl FnMut(&[u8]) -> Option<usize>,
    ) -> Result<Option<usize>, Error> {
        loop {
            if let Some(offset) = search(&self.window()[from..]) {
                return Ok(Some(from + offset));
            }
            from = self.window().len();
            if !self.more()? {
                return Ok(None);
            }
        }
    }

    /// Whether `text` stands at a position.
    pub fn has(&mut self, at: usize, text: &[u8]) -> Result<bool, Error> {
        for (offset, &expected) in text.iter().enumerate() {
            if self.byte(at + offset)? != Some(expected) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Consumes white space and byte order marks (joined files have several), and returns the next
    /// byte.
    #[inline]
    pub fn skip_blanks(&mut self) -> Result<Option<u8>, Error> {
        const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
        loop {
            match self.byte(0)? {
                Some(byte) if byte.is_ascii_whitespace() => {
                    self.consume_counted(1, u64::from(byte == b'\n'))
                }
                Some(0xef) if self.has(0, BYTE_ORDER_MARK)? => self.consume(BYTE_ORDER_MARK.len()),
                Some(byte) if is_never_text(byte) => return Err(self.error(0, not_text())),
                next => return Ok(next),
            }
        }
    }
}

/// NUL, or half of UTF-16's byte order mark.
#[inline]
pub(crate) fn is_never_text(byte: u8) -> bool {
    matches!(byte, 0 | 0xfe | 0xff)
}

pub(crate) fn not_text() -> Cause {
    cause!("the input is UTF-16 or binary data; save it as UTF-8")
}
