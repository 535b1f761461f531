//! A record for each row of a table.

mod header;
mod index;
mod masks;
mod run;
mod split;

use std::sync::Arc;

use self::header::Table;
use self::run::RunParser;
use self::split::{CellSpan, Malformed, Row, Split};
use super::ReadOptions;
use super::cell::{self, is_textual};
use super::supplied::Supplied;
use crate::columns::RunLength;
use crate::decoder::Decoder;
use crate::error::{Cause, Excerpt, cause, not_utf8};
use crate::inherited::push_piece;
use crate::input::{Buffer, Input, without_line_end};
use crate::{ColumnSink, Error, Head, InputLabel, LabelSink, Mode, Value};

pub(crate) struct Rows {
    options: Arc<ReadOptions>,
    supplied: Supplied,
    prefers_tabs: bool,
    /// `None` until the header is found.
    table: Option<Table>,
    warning: Option<Error>,
    cells: Vec<CellSpan>,
    /// The framed row, or the malformed one if its end is certain.
    row: Option<Row>,
    scratch: Vec<u8>,
    run_parser: RunParser,
    run_length: RunLength,
}

impl Rows {
    pub fn new(options: &Arc<ReadOptions>, file_name: &[u8], prefers_tabs: bool) -> Rows {
        Rows {
            options: options.clone(),
            supplied: Supplied::new(options, file_name),
            prefers_tabs,
            table: None,
            warning: None,
            cells: Vec::new(),
            row: None,
            scratch: Vec::new(),
            run_parser: RunParser::default(),
            run_length: RunLength::default(),
        }
    }
}

/// Cells beyond the last named column may be there or not, but must be empty.
fn check_width(buffer: &Buffer, table: &Table, cells: &[CellSpan]) -> Result<(), Error> {
    let (found, named, window) = (cells.len(), table.names.len(), buffer.window());
    if found == named {
        return Ok(());
    }
    let plural = |count: usize| if count == 1 { "" } else { "s" };
    let sizes = format!(
        "the row has {found} cell{}, where the table that starts in line {} has {named} column{}",
        plural(found),
        table.line,
        plural(named)
    );
    if let Some(last) = cells.last().filter(|_| found < named) {
        let shown = Excerpt(last.raw(window));
        return Err(table.error(
            buffer,
            last.end as usize,
            found,
            cause!("{sizes}, and ends with {shown}"),
        ));
    }
    let Some(extra) = (named..found).find(|&it| !split::is_blank(window, &cells[it..=it])) else {
        return Ok(());
    };
    let (shown, separator) = (Excerpt(cells[extra].raw(window)), Excerpt(&[table.marks.separator]));
    let cause = cause!(
        "{shown} has no column: {sizes}; a cell with {separator} needs quotes, and `--separator` sets another"
    );
    Err(table.error(buffer, cells[extra].start as usize, extra, cause))
}

fn check_encoding(text: &[u8]) -> Result<(), Cause> {
    str::from_utf8(text).map(drop).map_err(|_| not_utf8(Excerpt(text)))
}

impl Decoder for Rows {
    fn frame(&mut self, input: &mut Input) -> Result<bool, Error> {
        self.row = None;
        if self.table.is_none() {
            self.table = header::read(
                input,
                &self.options,
                &self.supplied,
                self.prefers_tabs,
                &mut self.warning,
            )?;
        }
        let Some(table) = &self.table else { return Ok(false) };
        loop {
            let limit = input.limit;
            match split::split(input, 0..limit, table.marks.separator, &mut self.cells)? {
                Split::End => return Ok(false),
                Split::Row(row) if split::is_blank(input.window(), &self.cells) => {
                    input.consume_counted(row.length, row.lines);
                }
                Split::Row(row) => {
                    self.row = Some(row);
                    check_width(input, table, &self.cells)?;
                    return Ok(true);
                }
                Split::Malformed(Malformed { at, column, cause, row }) => {
                    self.row = row;
                    return Err(table.error(input, at, column, cause));
                }
            }
        }
    }

    fn deliver(
        &mut self,
        buffer: &mut Buffer,
        number: u64,
        sink: &mut impl LabelSink,
    ) -> Result<Head, Error> {
        let (table, row) = self.table.as_ref().zip(self.row).expect("a row is framed");
        let (window, cells) = (buffer.window(), &self.cells[..]);
        let located =
            |column: usize, cause| table.error(buffer, cells[column].start as usize, column, cause);
        for &(column, ref label) in &table.binding.bound {
            let cell = cells[column];
            let raw = cell.raw(window);
            if !is_textual(label) {
                let value = cell::number(label, raw, table.marks)
                    .map_err(|cause| located(column, cause))?;
                value.into_iter().for_each(|value| sink.input(label, value));
            } else if !raw.is_empty() {
                check_encoding(raw).map_err(|cause| located(column, cause))?;
                sink.input(label, Value::string(&cell.text(window)));
            }
        }
        table.binding.deliver_inherited(&mut self.scratch, sink, |out, column| {
            let text = cells[column].text(window);
            push_piece(out, &text);
            check_encoding(&text).map_err(|cause| located(column, cause))
        })?;
        table.binding.supplied.deliver(number, sink);
        let head = Head { mode: Mode::Textual, line: buffer.line() };
        buffer.consume_counted(row.length, row.lines);
        Ok(head)
    }

    fn read_run(&mut self, buffer: &mut Buffer, number: u64, sink: &mut impl ColumnSink) -> usize {
        let Rows { table: Some(table), run_parser, run_length, .. } = self else { return 0 };
        run_length.try_run(sink.room(), |most| {
            let rows = run_parser.read(buffer.window(), table, (number, most), sink);
            match run_parser.index.has_line_breaks {
                true => buffer.consume(run_parser.index.length(rows)),
                false => buffer.consume_counted(run_parser.index.length(rows), rows as u64),
            }
            rows
        })
    }

    fn take_warning(&mut self) -> Option<Error> {
        self.warning.take()
    }

    fn ordinal(&self) -> Option<&InputLabel> {
        self.table.as_ref()?.binding.supplied.ordinal()
    }

    fn skip(&mut self, input: &mut Input, _: bool) -> Option<Vec<u8>> {
        let row = self.row.take()?;
        let text = match without_line_end(&input.window()[..row.length]) {
            [text @ .., b'\r'] | text => text.to_vec(),
        };
        input.consume_counted(row.length, row.lines);
        Some(text)
    }

    fn fork(&self) -> Option<Rows> {
        let table = Some(self.table.clone()?);
        Some(Rows {
            table,
            supplied: self.supplied.clone(),
            ..Rows::new(&self.options, b"", self.prefers_tabs)
        })
    }

    /// The last line end with an even number of quotes before it. A quote within an unquoted cell upsets that
    /// count, and then the last line end is the better guess.
    fn cut(&self, text: &[u8]) -> Option<usize> {
        let quotes = |text: &[u8]| memchr::memchr_iter(b'"', text).count();
        // A CR at the very end may be the first half of a CRLF.
        let text = text.strip_suffix(b"\r").unwrap_or(text);
        let ends = || {
            memchr::memrchr2_iter(b'\n', b'\r', text)
                .filter(|&end| !text[end..].starts_with(b"\r\n"))
        };
        let (mut before, mut from) = (quotes(text), text.len());
        let is_outside_quotes = |&end: &usize| {
            before -= quotes(&text[end..std::mem::replace(&mut from, end)]);
            before % 2 == 0
        };
        const MAX_LINES_TRIED: usize = 256;
        ends()
            .take(MAX_LINES_TRIED)
            .find(is_outside_quotes)
            .or_else(|| ends().next())
            .map(|end| end + 1)
    }
}
