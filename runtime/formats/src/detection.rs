//! Tells a stream's format from its first characters, or else from the file's name.

use crate::input::Input;
use crate::{Error, FileFormat, Head, Mode};

pub(crate) enum Opening {
    Format(FileFormat),
    /// `{}`, which is both text and JSON.
    EmptyRecord(Head),
    /// The stream has no further text.
    End,
}

/// The format that a file's name stands for.
pub(crate) fn by_name(name: &[u8]) -> Option<FileFormat> {
    match &name.last_chunk::<4>()?.to_ascii_lowercase()[..] {
        b".csv" => Some(FileFormat::Csv),
        b".tsv" => Some(FileFormat::Tsv),
        _ => None,
    }
}

/// Reads just enough of the input to tell its format. `named` is the format that the file's name
/// suggests.
pub(crate) fn open(input: &mut Input, named: Option<FileFormat>) -> Result<Opening, Error> {
    // A tab at the start of a table stands for an empty cell, and must not be consumed.
    if let Some(named) = named {
        let start = if input.has(0, crate::input::BYTE_ORDER_MARK)? { 3 } else { 0 };
        let is_own = match input.next_visible(start)? {
            Some((at, b'[')) => is_array_of_records(input, at)?,
            first => matches!(first, Some((_, b'{' | b'<'))),
        };
        if !is_own {
            return Ok(Opening::Format(named));
        }
    }
    match input.skip_blanks()? {
        None => return Ok(Opening::End),
        Some(b'{') => {}
        Some(b'[') if is_array_of_records(input, 0)? => {
            return Ok(Opening::Format(FileFormat::Json));
        }
        // Only XML allows other text before its first record.
        Some(_) => return Ok(Opening::Format(FileFormat::Xml)),
    }
    let first = input.find(1, |piece| piece.iter().position(|byte| !b" \t".contains(byte)))?;
    Ok(match first.map(|at| (at, input.window()[at])) {
        Some((at, b'}')) => {
            input.consume(at + 1);
            Opening::EmptyRecord(Head { mode: Mode::Textual, line: input.line() })
        }
        Some((_, b'"')) => Opening::Format(FileFormat::Json),
        _ => Opening::Format(FileFormat::Text),
    })
}

fn is_array_of_records(input: &mut Input, bracket: usize) -> Result<bool, Error> {
    Ok(matches!(input.next_visible(bracket + 1)?, Some((_, b'{' | b']'))))
}
