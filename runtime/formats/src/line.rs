//! What text and JSON Lines share: a record is a pair of braces on one line.

use std::borrow::Cow;

use crate::error::{Excerpt, cause};
use crate::input::{Input, is_never_text};
use crate::{Error, Value};

/// A record's labels, in the order in which they are delivered.
pub(crate) type Labels<'a> = Vec<(Cow<'a, str>, Value)>;

/// Moves to the next record and returns its length, braces included.
pub(crate) fn find_record(input: &mut Input) -> Result<Option<usize>, Error> {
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

/// Consumes the rest of a line that has given an error, and returns it without its line end. No string
/// spans lines, so the next line is a safe place to go on. The exception is a stream that begins as a
/// JSON array or as UTF-16, whose lines are not records.
pub(crate) fn skip_rest(input: &mut Input, is_first: bool) -> Option<Vec<u8>> {
    if input.buffer.is_stuck {
        return None;
    }
    let end = input.find(0, |piece| memchr::memchr(b'\n', piece)).ok()?;
    let line = &input.window()[..end.unwrap_or(input.window().len())];
    if is_first && (line.starts_with(b"[") || line.iter().take(2).any(|&it| is_never_text(it))) {
        return None;
    }
    let text = line.strip_suffix(b"\r").unwrap_or(line).to_vec();
    input.consume(line.len());
    Some(text)
}
