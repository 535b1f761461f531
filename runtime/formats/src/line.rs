//! What text and JSON Lines share: a record is a pair of braces on one line.

use std::borrow::Cow;

use crate::decoder::Decoder;
use crate::error::{Excerpt, cause};
use crate::input::{Buffer, Input, is_never_text};
use crate::{Error, Format, Head, LabelSink, Mode, Value, json, text};

/// A record's labels, in the order in which they are delivered.
pub(crate) type Labels<'a> = Vec<(Cow<'a, str>, Value)>;

#[derive(Clone)]
pub(crate) struct RecordLines {
    format: Format,
    /// The length of the framed record.
    length: usize,
}

impl RecordLines {
    pub fn new(format: Format) -> RecordLines {
        RecordLines { format, length: 0 }
    }
}

impl Decoder for RecordLines {
    fn frame(&mut self, input: &mut Input) -> Result<bool, Error> {
        let Some(length) = find_record(input)? else { return Ok(false) };
        self.length = length;
        Ok(true)
    }

    fn deliver(
        &mut self,
        buffer: &mut Buffer,
        _: u64,
        sink: &mut impl LabelSink,
    ) -> Result<Head, Error> {
        let parse = if self.format == Format::Text { text::parse } else { json::parse };
        let labels =
            parse(&buffer.window()[..self.length]).map_err(|cause| buffer.error(0, cause))?;
        labels.into_iter().for_each(|(name, value)| sink.label(&name, value));
        buffer.consume_counted(self.length, 0);
        Ok(Head { mode: Mode::Textual, line: buffer.line() })
    }

    /// No string spans lines, so the next line is a safe place to go on. The exception is a stream that begins
    /// as a JSON array or as UTF-16, whose lines are not records.
    fn skip(&mut self, input: &mut Input, is_first: bool) -> Option<Vec<u8>> {
        let is_other = |line: &[u8]| {
            line.starts_with(b"[") || line.iter().take(2).any(|&it| is_never_text(it))
        };
        take_line(input).filter(|line| !(is_first && is_other(line)))
    }

    fn fork(&self) -> Option<RecordLines> {
        Some(self.clone())
    }

    fn cut(&self, text: &[u8]) -> Option<usize> {
        memchr::memrchr(b'\n', text).map(|end| end + 1)
    }
}

/// Moves to the next record and returns its length, braces included.
fn find_record(input: &mut Input) -> Result<Option<usize>, Error> {
    match input.skip_blanks()? {
        None => return Ok(None),
        Some(b'{') => {}
        Some(byte) => {
            let found = Excerpt(&[byte]);
            return Err(input.error(0, cause!("expected `{{` to start a record, found {found}")));
        }
    }
    let (mut depth, mut quote, mut escaped) = (0usize, None, false);
    let mut ends_record = |byte: u8| {
        match (quote, byte) {
            (_, b'\n') => return true,
            _ if escaped => escaped = false,
            (Some(_), b'\\') => escaped = true,
            (Some(open), _) if open == byte => quote = None,
            (None, b'"' | b'\'') => quote = Some(byte),
            (None, b'{') => depth += 1,
            (None, b'}') => depth -= 1,
            _ => {}
        }
        depth == 0
    };
    match input.find(0, |piece| piece.iter().position(|&byte| ends_record(byte)))? {
        Some(at) if input.window()[at] == b'}' => Ok(Some(at + 1)),
        _ if quote.is_some() => Err(input.error(0, cause!("a string has no closing quote"))),
        _ => Err(input.error(0, cause!("the record has no closing `}}` on its line"))),
    }
}

/// Consumes the rest of a line that has given an error, and returns it without its line end.
pub(crate) fn take_line(input: &mut Input) -> Option<Vec<u8>> {
    let end = input.find(0, |piece| memchr::memchr(b'\n', piece)).ok()?;
    let length = end.unwrap_or(input.window().len());
    let line = &input.window()[..length];
    let text = line.strip_suffix(b"\r").unwrap_or(line).to_vec();
    input.consume(length);
    Some(text)
}
