//! Splits any row into its cells, a byte at a time, by the quoting rules of RFC 4180.
//!
//! A row ends in LF, CRLF or CR, and a quote within an unquoted cell is text. Unlike the `csv` crate, this refuses
//! text behind a closing quote, by which a missing quote would swallow rows unnoticed.

use std::borrow::Cow;
use std::ops::Range;

use crate::error::{Cause, Excerpt, cause};
use crate::input::Input;
use crate::{Error, MAX_LABELS};

/// Where a cell's text is in the window, without the quotes around it.
#[derive(Clone, Copy, Default)]
pub(super) struct CellSpan {
    pub start: u32,
    pub end: u32,
    pub has_doubled_quotes: bool,
}

impl CellSpan {
    #[inline(always)]
    pub fn new(text: Range<usize>, has_doubled_quotes: bool) -> CellSpan {
        CellSpan { start: text.start as u32, end: text.end as u32, has_doubled_quotes }
    }

    #[inline(always)]
    pub fn raw(self, window: &[u8]) -> &[u8] {
        &window[self.start as usize..self.end as usize]
    }

    #[inline(always)]
    pub fn text(self, window: &[u8]) -> Cow<'_, [u8]> {
        if self.has_doubled_quotes {
            with_single_quotes(self.raw(window)).into()
        } else {
            self.raw(window).into()
        }
    }
}

fn with_single_quotes(raw: &[u8]) -> Vec<u8> {
    let mut is_second = true;
    let is_kept = |&byte: &u8| {
        is_second ^= byte == b'"';
        byte != b'"' || is_second
    };
    raw.iter().copied().filter(is_kept).collect()
}

#[inline(always)]
pub(super) fn is_blank(window: &[u8], cells: &[CellSpan]) -> bool {
    cells.iter().all(|cell| cell.raw(window).iter().all(u8::is_ascii_whitespace))
}

#[derive(Clone, Copy)]
pub(super) struct Row {
    /// Where it ends in the window, with its line end.
    pub length: usize,
    pub lines: u64,
}

pub(super) struct Malformed {
    pub at: usize,
    pub column: usize,
    pub cause: Cause,
    /// The whole line, if the mistake cannot reach beyond it.
    pub row: Option<Row>,
}

pub(super) enum Split {
    Row(Row),
    Malformed(Malformed),
    /// The input has ended before the row.
    End,
}

/// Splits the row that starts where `room` does. An open quote is followed only to the end of `room`.
pub(super) fn split(
    input: &mut Input,
    room: Range<usize>,
    separator: u8,
    cells: &mut Vec<CellSpan>,
) -> Result<Split, Error> {
    let (mut at, mut lines) = (room.start, 0);
    let ends_cell = |byte: u8| byte == separator || byte == b'\n' || byte == b'\r';
    cells.clear();
    if input.byte(at)?.is_none() {
        return Ok(Split::End);
    }
    loop {
        let (start, column) = (at, cells.len());
        let malformed =
            |cause, row| Ok(Split::Malformed(Malformed { at: start, column, cause, row }));
        if column == MAX_LABELS {
            return malformed(
                cause!("the row has more than the limit of {MAX_LABELS} cells"),
                None,
            );
        }
        if input.byte(at)? == Some(b'"') {
            let Some(cell) = quoted_cell(input, at..room.end)? else {
                let shown = Excerpt(&input.window()[start..]);
                return match input.window().len() < room.end {
                    true => malformed(cause!("{shown} has no closing quote"), None),
                    false => malformed(
                        cause!(
                            "{shown} has no closing quote within the limit of {} bytes",
                            room.len()
                        ),
                        None,
                    ),
                };
            };
            let breaks = crate::input::count_lines(cell.raw(input.window()));
            (at, lines) = (cell.end as usize + 1, lines + breaks);
            if input.byte(at)?.is_some_and(|next| !ends_cell(next)) {
                let shown = Excerpt(&input.window()[start..=at]);
                let cause = cause!(
                    "text follows the closing quote of {shown}; a quote within a cell is written twice"
                );
                let is_one_line = lines == 0 && !cell.raw(input.window()).contains(&b'\r');
                return malformed(cause, if is_one_line { rest_of_line(input, at)? } else { None });
            }
            cells.push(cell);
        } else {
            let end = input.find(at, |piece| memchr::memchr3(separator, b'\n', b'\r', piece))?;
            at = end.unwrap_or(input.window().len());
            cells.push(CellSpan::new(start..at, false));
        }
        if input.byte(at)? != Some(separator) {
            return Ok(Split::Row(Row { length: after_line_end(input, at)?, lines: lines + 1 }));
        }
        at += 1;
    }
}

/// The cell whose opening quote is at the start of `room`. `None` if it does not close there.
fn quoted_cell(input: &mut Input, room: Range<usize>) -> Result<Option<CellSpan>, Error> {
    let (mut at, mut has_doubled_quotes) = (room.start + 1, false);
    while at < room.end && input.byte(at)?.is_some() {
        let rest = &input.window()[at..];
        let Some(offset) = memchr::memchr(b'"', rest) else {
            at += rest.len();
            continue;
        };
        let quote = at + offset;
        if input.byte(quote + 1)? != Some(b'"') {
            return Ok(Some(CellSpan::new(room.start + 1..quote, has_doubled_quotes))
                .filter(|_| quote < room.end));
        }
        (at, has_doubled_quotes) = (quote + 2, true);
    }
    Ok(None)
}

/// The position behind the line end at `at`, or `at` itself at the end of the input.
fn after_line_end(input: &mut Input, at: usize) -> Result<usize, Error> {
    Ok(if input.has(at, b"\r\n")? { at + 2 } else { input.window().len().min(at + 1) })
}

/// The position behind the line that `at` is on.
pub(super) fn next_line(input: &mut Input, at: usize) -> Result<usize, Error> {
    let end = input.find(at, |piece| memchr::memchr2(b'\n', b'\r', piece))?;
    after_line_end(input, end.unwrap_or(input.window().len()))
}

/// `None` if the line has an odd number of further quotes, so that a cell may go on in the next.
fn rest_of_line(input: &mut Input, at: usize) -> Result<Option<Row>, Error> {
    let length = next_line(input, at)?;
    let rest = &input.window()[at..length];
    let opens_cell = |pair: &[u8]| pair[1] == b'"' && b",;\t|".contains(&pair[0]);
    let last_opening = rest.windows(2).rposition(opens_cell);
    let is_open =
        last_opening.is_some_and(|it| memchr::memchr_iter(b'"', &rest[it..]).count() % 2 == 1);
    Ok((!is_open).then_some(Row { length, lines: 1 }))
}
