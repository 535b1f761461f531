//! Finds a table's header and its separator.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::split::{self, CellSpan, Row, Split};
use crate::error::{Cause, Excerpt, cause, not_utf8};
use crate::input::{Buffer, Input, not_text};
use crate::names::{NAMELESS, visible};
use crate::ordinary::binding::{Binding, Unbindable, candidates};
use crate::ordinary::number::Marks;
use crate::ordinary::supplied::{Supplied, is_supplied};
use crate::{Error, InputLabel, ReadOptions};

/// The header must start on one of this many lines, counted from the first that is not empty.
const MAX_LINES: usize = 100;
/// In the search for the header, a closing quote is looked for only this far, since a title may
/// have a lone quote.
const MAX_QUOTED_BYTES: usize = 1 << 20;
const SHOWN_COLUMNS: usize = 50;

#[derive(Clone)]
pub(super) struct Table {
    pub marks: Marks,
    /// Up to the last column that has a name.
    pub names: Arc<[Vec<u8>]>,
    /// The header's cells, which a separator at the end of each line makes more than the names.
    pub width: usize,
    pub binding: Binding,
    /// The header's line, or else that of the first row.
    pub line: u64,
}

impl Table {
    /// An error in the cell at a position.
    #[cold]
    pub fn error(&self, buffer: &Buffer, at: usize, column: usize, cause: Cause) -> Error {
        let number = (column + 1).to_string();
        let name =
            self.names.get(column).filter(|it| it[0] != NAMELESS && **it != number.as_bytes());
        let name = name.map(|name| format!(" ({})", Excerpt(name))).unwrap_or_default();
        buffer.error(at, cause!("column {number}{name}: {cause}"))
    }
}

/// A row that may be the header, as one of the possible separators splits it.
#[derive(Clone)]
struct Candidate {
    /// Its position in the window.
    start: usize,
    /// The lines between the start of the window and the row.
    lines_before: u64,
    row: Row,
    separator: u8,
    names: Vec<Vec<u8>>,
    width: usize,
    /// The first cell that cannot be a name.
    unreadable: Option<(usize, Cause)>,
    /// False if the row holds data, and the columns are named by their numbers.
    is_header: bool,
}

impl Candidate {
    fn error(&self, buffer: &Buffer, cause: Cause) -> Error {
        Error { line: buffer.line() + self.lines_before, cause }
    }

    fn has(&self, options: &ReadOptions, label: &InputLabel) -> bool {
        !candidates(options, label, &self.names).is_empty()
    }
}

/// Consumes the header and what is above it. Returns `None` for a file without rows. `warning` may get a warning.
pub(super) fn read(
    input: &mut Input,
    options: &ReadOptions,
    supplied: &Supplied,
    prefers_tabs: bool,
    warning: &mut Option<Error>,
) -> Result<Option<Table>, Error> {
    input.skip_byte_order_mark()?;
    while let Some(b'\n' | b'\r') = input.byte(0)? {
        let length = split::next_line(input, 0)?;
        input.consume_counted(length, 1);
    }
    if input.has(0, b"\0")? || input.byte(0)?.is_some() && input.has(1, b"\0")? {
        return Err(input.error(0, not_text()));
    }
    let usual = match (prefers_tabs, options.decimal) {
        (true, _) => b"\t,;|",
        (false, Some(b',')) => b";\t|,",
        (false, _) => b",;\t|",
    };
    let separators = options.separator.as_ref().map_or(&usual[..], std::slice::from_ref);
    let Some(mut found) = search(input, options, separators)? else { return Ok(None) };
    let named = HashSet::<_>::from_iter(found.names.iter().filter(|it| it[0] != NAMELESS).cloned());
    for name in found.names.iter_mut().filter(|it| it[0] == NAMELESS) {
        while named.contains(visible(name)) {
            name.push(b'_');
        }
    }
    let in_column =
        |column: usize, cause| found.error(input, cause!("column {}: {cause}", column + 1));
    if let Some((column, cause)) = found.unreadable.clone() {
        return Err(in_column(column, cause));
    }
    let mut seen = HashMap::new();
    for (column, name) in found.names.iter().enumerate() {
        if let Some(first) = seen.insert(name, column + 1) {
            return Err(in_column(
                column,
                cause!("{} repeats the name of column {first}", Excerpt(name)),
            ));
        }
    }
    let binding = Binding::new(options, supplied, &found.names, false);
    let binding = binding.map_err(|Unbindable { column, cause }| in_column(column, cause))?;
    *warning = unused_input(input, options, &found, &binding);
    let line = input.line() + found.lines_before;
    match found.is_header {
        true => input.consume_counted(found.row.length, found.lines_before + found.row.lines),
        false => input.consume_counted(found.start, found.lines_before),
    }
    let marks = Marks { separator: found.separator, decimal: options.decimal };
    Ok(Some(Table { marks, names: found.names.into(), width: found.width, binding, line }))
}

/// The labels of an input that only a column can give. A label that `--map` names is needed by every input.
fn needed<'a>(options: &'a ReadOptions, variant: &[usize]) -> Vec<&'a InputLabel> {
    let is_mapped = |label: &InputLabel| options.renames.iter().any(|(_, it)| **it == *label.name);
    let labels = options.labels.iter().enumerate();
    let is_needed = |&(at, label): &(usize, &InputLabel)| {
        is_mapped(label) || variant.contains(&at) && !is_supplied(label)
    };
    labels.filter(is_needed).map(|(_, label)| label).collect()
}

/// A warning if some input variant has all labels that the table binds and more, while columns are
/// left over. That suggests that one of those columns is misnamed.
fn unused_input(
    buffer: &Buffer,
    options: &ReadOptions,
    row: &Candidate,
    binding: &Binding,
) -> Option<Error> {
    let bound = || binding.bound.iter().map(|(_, label)| label).filter(|it| !is_supplied(it));
    let lacks =
        options.variants.iter().map(|variant| needed(options, variant)).find_map(|mut input| {
            let is_wider =
                bound().all(|it| input.iter().any(|label| label.position == it.position));
            input.retain(|label| !row.has(options, label));
            (is_wider && !input.is_empty()).then_some(input)
        });
    let lacks = lacks.filter(|_| binding.bound.len() < row.names.len())?;
    Some(no_column(buffer, options, row, &lacks))
}

fn search(
    input: &mut Input,
    options: &ReadOptions,
    separators: &[u8],
) -> Result<Option<Candidate>, Error> {
    let (empty, inputs): (Vec<_>, Vec<_>) =
        options.variants.iter().map(|variant| needed(options, variant)).partition(Vec::is_empty);
    let lacking = |row: &Candidate| {
        let lacks = inputs
            .iter()
            .map(|input| Vec::from_iter(input.iter().copied().filter(|it| !row.has(options, it))));
        lacks.min_by_key(Vec::len).unwrap_or_default()
    };
    let (mut start, mut first, mut nearest, mut mistake) =
        (0, None, None::<((usize, isize), Candidate)>, None);
    for lines_before in 0..MAX_LINES as u64 {
        if input.byte(start)?.is_none() {
            break;
        }
        let mut rows = splits(input, (start, lines_before), separators, &mut mistake)?;
        if let (None, Some(widest)) = (&first, rows.first()) {
            // A mistake in the first row must not make the second one the header.
            if let Some(mistake) = mistake.take_if(|_| inputs.is_empty() && widest.width == 1) {
                return Err(mistake);
            }
            first = Some(widest.clone());
            if let Some(numbered) = without_header(input, options, &rows)? {
                return match lacking(&numbered)[..] {
                    [] => Ok(Some(numbered)),
                    ref lacks => Err(no_column(input, options, &numbered, lacks)),
                };
            }
        }
        if let Some(index) = rows.iter().position(|row| lacking(row).is_empty()) {
            return Ok(Some(rows.swap_remove(index)));
        }
        for row in rows {
            let distance = (lacking(&row).len(), -(row.names.len() as isize));
            if nearest.as_ref().is_none_or(|(least, _)| distance < *least) {
                nearest = Some((distance, row));
            }
        }
        if let Some(mistake) = mistake.take_if(|_| inputs.is_empty()) {
            return Err(mistake);
        }
        start = split::next_line(input, start)?;
    }
    match (nearest, mistake) {
        (Some(_), _) if !empty.is_empty() => Ok(first),
        (Some((_, row)), _) => Err(no_column(input, options, &row, &lacking(&row))),
        (None, Some(mistake)) => Err(mistake),
        (None, None) if input.byte(start)?.is_none() => Ok(None),
        (None, None) => Err(input.error(0, cause!("the first {MAX_LINES} rows have no header"))),
    }
}

/// The row under each separator that can split it, with the most cells first. A row of empty cells, and Excel's
/// `sep=;`, give none. `mistake` gets the error if no separator can.
fn splits(
    input: &mut Input,
    (start, lines_before): (usize, u64),
    separators: &[u8],
    mistake: &mut Option<Error>,
) -> Result<Vec<Candidate>, Error> {
    let (mut cells, mut rows, mut error) = (Vec::<CellSpan>::new(), Vec::new(), None);
    for &separator in separators {
        match split::split(input, start..start + MAX_QUOTED_BYTES, separator, &mut cells)? {
            Split::Row(_) if split::is_blank(input.window(), &cells) => return Ok(Vec::new()),
            Split::Row(row)
                if matches!(
                    input.window()[start..row.length].strip_prefix(b"sep="),
                    Some([_, b'\r' | b'\n', ..])
                ) =>
            {
                return Ok(Vec::new());
            }
            Split::Row(row) => {
                let named =
                    cells.iter().rposition(|cell| !split::is_blank(input.window(), &[*cell]));
                let name = |(cell, number): (&CellSpan, usize)| match cell
                    .text(input.window())
                    .trim_ascii()
                {
                    [] => [&[NAMELESS], number.to_string().as_bytes()].concat(),
                    name => name.to_vec(),
                };
                let check = |cell: &CellSpan| match cell.raw(input.window()) {
                    text if text.contains(&0) => Some(not_text()),
                    text => str::from_utf8(text).err().map(|_| not_utf8(Excerpt(text))),
                };
                let unreadable =
                    cells.iter().enumerate().find_map(|(at, cell)| Some((at, check(cell)?)));
                let names =
                    cells[..named.map_or(0, |last| last + 1)].iter().zip(1..).map(name).collect();
                rows.push(Candidate {
                    start,
                    lines_before,
                    row,
                    separator,
                    names,
                    width: cells.len(),
                    unreadable,
                    is_header: true,
                });
            }
            Split::Malformed(it) => {
                let cause = cause!("column {}: {}", it.column + 1, it.cause);
                error.get_or_insert(Error { line: input.line() + lines_before, cause });
            }
            Split::End => {}
        }
    }
    rows.sort_by_key(|row| std::cmp::Reverse(row.width));
    if mistake.is_none() && rows.first().is_none_or(|widest| widest.width == 1) {
        *mistake = error;
    }
    Ok(rows)
}

/// The first row as data, if `--map` names columns by numbers that it has. A larger number is a name, like a year.
fn without_header(
    buffer: &Buffer,
    options: &ReadOptions,
    rows: &[Candidate],
) -> Result<Option<Candidate>, Error> {
    let widest = &rows[0];
    let is_position = |(column, _): &(String, String)| {
        column.parse().is_ok_and(|it| (1..=widest.width).contains(&it))
    };
    if !options.renames.iter().any(is_position) {
        return Ok(None);
    }
    // Commas within the numbers of such a row could outnumber its separators.
    if let Some(rival) = rows[1..].iter().find(|it| widest.separator == b',' && it.width > 1) {
        let cause = cause!(
            "both `,` and {} split this row; choose with `--separator`",
            Excerpt(&[rival.separator])
        );
        return Err(widest.error(buffer, cause));
    }
    let names = (1..=widest.width).map(|number| number.to_string().into_bytes()).collect();
    Ok(Some(Candidate { names, unreadable: None, is_header: false, ..widest.clone() }))
}

fn no_column(
    buffer: &Buffer,
    options: &ReadOptions,
    row: &Candidate,
    lacks: &[&InputLabel],
) -> Error {
    if let Some((_, cause)) = &row.unreadable {
        return row.error(buffer, cause.clone());
    }
    let wanted =
        |label: &&InputLabel| match options.renames.iter().find(|(_, it)| **it == *label.name) {
            Some((column, _)) => format!("{} (for `{}`)", Excerpt(column.as_bytes()), label.name),
            None => format!("`{}`", label.name),
        };
    let named = row.names.iter().filter(|name| name[0] != NAMELESS);
    let shown = named.clone().take(SHOWN_COLUMNS).map(|name| Excerpt(name).to_string());
    let columns =
        Vec::from_iter(shown.chain(named.clone().nth(SHOWN_COLUMNS).map(|_| "...".to_owned())))
            .join(", ");
    let (all, first) = (Vec::from_iter(lacks.iter().map(wanted)).join(" or "), &lacks[0].name);
    row.error(buffer, cause!(
        "no column is named {all}; the columns are {columns}; bind one with `--map 'NAME={first}'`, or by its number if the file has no header"
    ))
}
