//! The read buffer. It holds the whole of the record being read, and knows its line.

use std::io::{self, ErrorKind};
use std::ops::{Deref, DerefMut};

use crate::error::{Cause, cause};
use crate::{Chunk, Error, Progress};

const FIRST_SIZE: usize = 1 << 16;

pub(crate) const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

#[derive(PartialEq, Eq)]
enum Supply {
    Open,
    Exhausted,
    /// The buffer holds a chunk. More text exists, but cannot be read.
    Chunk,
}

pub(crate) struct Buffer {
    bytes: Vec<u8>,
    /// `bytes[start..end]` is the *window*: what has been read and not yet consumed.
    start: usize,
    end: usize,
    /// The line at `start`.
    line: u64,
    /// The bytes of its line that came before `bytes[0]`.
    first_column: u64,
    supply: Supply,
    /// Whether the source has failed, or the window has outgrown its limit or its chunk.
    pub is_stuck: bool,
    /// The most bytes that the window may hold.
    pub limit: usize,
    /// What a record is called in the message about that limit, such as "row".
    pub noun: &'static str,
}

impl Buffer {
    pub fn new(limit: usize) -> Buffer {
        Buffer {
            bytes: Vec::new(),
            start: 0,
            end: 0,
            line: 1,
            first_column: 0,
            supply: Supply::Open,
            is_stuck: false,
            limit,
            noun: "record",
        }
    }

    pub fn of_chunk(bytes: Chunk) -> Buffer {
        Buffer { end: bytes.len(), bytes, supply: Supply::Chunk, ..Buffer::new(usize::MAX) }
    }

    pub fn into_chunk(self) -> Chunk {
        self.bytes
    }

    pub fn is_chunk(&self) -> bool {
        self.supply == Supply::Chunk
    }

    pub fn is_exhausted(&self) -> bool {
        self.supply == Supply::Exhausted
    }

    /// The bytes of a chunk that lie before the window.
    #[inline]
    pub fn consumed(&self) -> usize {
        self.start
    }

    #[inline]
    pub fn window(&self) -> &[u8] {
        &self.bytes[self.start..self.end]
    }

    #[inline]
    pub fn line(&self) -> u64 {
        self.line
    }

    /// The bytes between a position and the start of its line.
    pub fn column(&self, at: usize) -> u64 {
        let before = &self.bytes[..self.start + at];
        memchr::memrchr(b'\n', before)
            .map_or(self.first_column + before.len() as u64, |end| (before.len() - end - 1) as u64)
    }

    pub fn consume(&mut self, length: usize) {
        self.consume_counted(length, count_lines(&self.window()[..length]));
    }

    /// `consume`, for a caller that has counted the line ends on its way.
    #[inline]
    pub fn consume_counted(&mut self, length: usize, lines: u64) {
        self.line += lines;
        self.start += length;
    }

    #[cold]
    pub fn error(&self, at: usize, cause: Cause) -> Error {
        Error { line: self.line() + count_lines(&self.window()[..at]), cause }
    }

    /// Removes the window, as if it had never been read.
    pub fn take_window(&mut self) -> Vec<u8> {
        let window = self.window().to_vec();
        (self.first_column, self.start, self.end) = (self.column(0), 0, 0);
        window
    }

    /// After [`Buffer::take_window`]: notes the text that has been read elsewhere.
    pub fn pass(&mut self, progress: Progress) {
        self.line += progress.lines;
        self.first_column = progress.column.unwrap_or(self.first_column + progress.bytes as u64);
    }

    /// Makes room behind the window, and returns it.
    fn room(&mut self) -> Result<&mut [u8], Error> {
        if self.start > 0 {
            self.first_column = self.column(0);
            self.bytes.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
        }
        let Buffer { limit, noun, end, .. } = *self;
        if end >= limit {
            self.is_stuck = true;
            return Err(
                self.error(0, cause!("the {noun} is longer than the limit of {limit} bytes"))
            );
        }
        if end == self.bytes.len() {
            self.bytes.resize((2 * end).max(FIRST_SIZE).min(limit), 0);
        }
        Ok(&mut self.bytes[end..])
    }
}

/// A buffer and its source. Positions count from the window's start, so reading keeps them valid.
/// No method reads unless it cannot answer otherwise.
pub(crate) struct Input<'a> {
    pub buffer: &'a mut Buffer,
    pub read: &'a mut dyn FnMut(&mut [u8]) -> io::Result<usize>,
}

impl Deref for Input<'_> {
    type Target = Buffer;

    #[inline]
    fn deref(&self) -> &Buffer {
        self.buffer
    }
}

impl DerefMut for Input<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Buffer {
        self.buffer
    }
}

pub(crate) fn count_lines(text: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', text).count() as u64
}

impl Input<'_> {
    /// Extends the window. False at the end of the source.
    #[cold]
    fn more(&mut self) -> Result<bool, Error> {
        match self.supply {
            Supply::Open => {}
            Supply::Exhausted => return Ok(false),
            Supply::Chunk => {
                self.is_stuck = true;
                return Err(self.error(0, cause!("the chunk ends")));
            }
        }
        loop {
            match (self.read)(self.buffer.room()?) {
                Ok(0) => {
                    self.supply = Supply::Exhausted;
                    return Ok(false);
                }
                Ok(length) => {
                    self.end += length;
                    return Ok(true);
                }
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => {
                    self.is_stuck = true;
                    return Err(self.error(self.end, cause!("cannot read the input: {error}")));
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

    /// The first byte from a position on that is not white space, and where it is.
    #[inline]
    pub fn next_visible(&mut self, from: usize) -> Result<Option<(usize, u8)>, Error> {
        let found =
            self.find(from, |piece| piece.iter().position(|it| !it.is_ascii_whitespace()))?;
        Ok(found.map(|at| (at, self.window()[at])))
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

    /// At the start of a text file: consumes UTF-8's byte order mark, and refuses that of UTF-16.
    pub fn skip_byte_order_mark(&mut self) -> Result<(), Error> {
        if self.has(0, BYTE_ORDER_MARK)? {
            self.consume(BYTE_ORDER_MARK.len());
        } else if self.has(0, b"\xff\xfe")? || self.has(0, b"\xfe\xff")? {
            self.is_stuck = true;
            return Err(self.error(0, not_text()));
        }
        Ok(())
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

/// Without its LF or CRLF.
#[inline]
pub(crate) fn without_line_end(line: &[u8]) -> &[u8] {
    match line {
        [line @ .., b'\r', b'\n'] | [line @ .., b'\n'] | line => line,
    }
}
