//! Writes records in any of the formats.

mod columns;
mod csv;
mod fragment;
mod plain_json;
mod stream;
mod table;

use self::columns::Columns;
use self::stream::StreamPrinter;
use self::table::TablePrinter;
use crate::inherited::Inherited;
use crate::{FileFormat, Format, Item, Kind, Mode, Record, ValueRef};

/// What a writer must know of the network and of the flags.
#[derive(Clone, Debug, Default)]
pub struct WriteOptions {
    /// The labels of the top net's outputs, in their order.
    pub outputs: Vec<(String, Kind)>,
    /// From `--columns`. Nothing else is written.
    pub chosen: Option<Vec<String>>,
    /// Whether text that a spreadsheet would run stays as it is.
    pub raw_cells: bool,
}

/// What all threads that write one stream agree on.
pub struct Encoder {
    format: FileFormat,
    columns: Columns,
    raw_cells: bool,
    warning: Option<String>,
}

impl Encoder {
    /// The labels of the stream's first record, if it has one, fix the columns of a table.
    pub fn new(format: FileFormat, options: &WriteOptions, first: &[Item]) -> Encoder {
        let columns = match (format, &options.chosen) {
            (FileFormat::Lines, _) => Columns::only_field("line"),
            (FileFormat::Bytes(_), _) => Columns::only_field("block"),
            (_, Some(chosen)) => Columns::chosen(chosen, options, first),
            (FileFormat::Csv | FileFormat::Tsv, None) => Columns::fixed(options, first),
            (_, None) => Columns::open(options, first),
        };
        let warning = match (Format::of(format), &options.chosen) {
            (_, None) => None,
            (Some(format), _) => Some(format!("`--columns` has no effect on {format}; choose a table with `--to`")),
            (None, _) => columns.unfilled(options, first).map(|name| {
                format!("`--columns` names `{name}`, which neither the net's outputs nor the first result have")
            }),
        };
        Encoder { format, columns, raw_cells: options.raw_cells, warning }
    }

    /// A warning of a flag that seems to be a mistake.
    pub fn warning(&self) -> Option<&str> {
        self.warning.as_deref()
    }

    /// Like [`Printer::print`], for a record that has no layout.
    pub fn print(&self, out: &mut Vec<u8>, record: &Record) -> Result<(), Box<str>> {
        let (inherited, own): (Vec<_>, Vec<_>) =
            record.items().partition(|it| Inherited::of(it).is_some());
        let mut printer = self.printer(own.iter().map(|item| (item.name, item.value.kind())));
        printer.print(out, record.mode, |index| Some(own[index].value), &inherited)
    }

    /// Appends what precedes the first record.
    pub fn write_header(&self, out: &mut Vec<u8>) {
        if let Some(format) = Format::of(self.format) {
            out.extend_from_slice(format.header());
        } else if let Some(writer) = csv::RowWriter::new(self.format, self.raw_cells) {
            writer.write_header(out, &self.columns);
        }
    }

    /// What follows the last record of a run that ended well.
    pub fn terminator(&self) -> &'static [u8] {
        Format::of(self.format).map_or(b"", Format::terminator)
    }

    /// A printer for records that have some of these labels, and perhaps others.
    pub fn printer<'a>(&self, labels: impl Iterator<Item = (&'a str, Kind)>) -> Printer {
        Printer(match Format::of(self.format) {
            Some(format) => AnyPrinter::Stream(StreamPrinter::new(format, labels)),
            None => AnyPrinter::Table(Box::new(TablePrinter::new(self, labels))),
        })
    }
}

enum AnyPrinter {
    Stream(StreamPrinter),
    Table(Box<TablePrinter>),
}

/// Writes the records of one layout. The order and the spelling of its labels are worked out once.
pub struct Printer(AnyPrinter);

impl Printer {
    /// Appends a record, or else says why the format cannot hold it, in words that follow "the record".
    ///
    /// `value` gives that of the printer's label with an index. `others` are the record's further labels.
    #[inline]
    pub fn print<'a>(
        &mut self,
        out: &mut Vec<u8>,
        mode: Mode,
        value: impl Fn(usize) -> Option<ValueRef<'a>>,
        others: &[Item<'a>],
    ) -> Result<(), Box<str>> {
        match &mut self.0 {
            AnyPrinter::Stream(printer) => {
                printer.print(out, mode, value, others);
                Ok(())
            }
            AnyPrinter::Table(printer) => {
                let start = out.len();
                printer.print(out, value, others).inspect_err(|_| out.truncate(start))
            }
        }
    }
}
