//! Parses a run of regular rows, one column at a time.

use smallvec::SmallVec;
use snet_label::{Double, LabelType, TagType};

use super::header::Table;
use super::index::Index;
use super::split::is_blank;
use crate::digits::{short_decimal, short_integer};
use crate::inherited::push_piece;
use crate::ordinary::cell::{is_textual, number};
use crate::{ColumnSink, Entry, InputLabel, Kind, Mode, Numbers, Value};

/// The buffers for parsing runs, which are reused from one run to the next.
#[derive(Default)]
pub(super) struct RunParser {
    pub index: Index,
    /// For each row, a bit for each of the first 64 bound columns that is empty. It is empty if none is.
    absent: Vec<u64>,
    scratch: Vec<u8>,
    integers: Vec<i32>,
    doubles: Vec<f64>,
}

impl RunParser {
    /// Reads up to `most` rows from the start of the text, of which the first has the `number`. Returns how many.
    pub fn read(
        &mut self,
        text: &[u8],
        table: &Table,
        (number, most): (u64, usize),
        sink: &mut impl ColumnSink,
    ) -> usize {
        let mut rows = self.index.build(text, table.marks.separator, table.width, most);
        for nameless in table.names.len()..table.width {
            rows = (0..rows)
                .take_while(|&row| is_blank(text, &[self.index.cell(text, row, nameless)]))
                .count();
        }
        if rows == 0 {
            return 0;
        }
        self.absent.clear();
        sink.begin(rows);
        for (bit, (column, label)) in table.binding.bound.iter().enumerate() {
            if self.fill_plain_numbers(text, table, (*column, label), rows, sink) {
                continue;
            }
            rows = self.fill(text, table, (bit, *column, label), rows, sink);
        }
        let RunParser { index, scratch, .. } = self;
        rows = table.binding.fill_inherited(scratch, rows, sink, |out, row, column| {
            let cell = index.cell(text, row, column).text(text);
            push_piece(out, &cell);
            index.is_ascii || str::from_utf8(&cell).is_ok()
        });
        rows = table.binding.supplied.fill(number, rows, sink);
        rows = self.fitting_rows(table, rows, sink);
        sink.end(rows, Mode::Textual);
        rows
    }

    /// The quickest way, for a column that has a short number without quotes in each row. Returns whether it has.
    fn fill_plain_numbers(
        &mut self,
        text: &[u8],
        table: &Table,
        (column, label): (usize, &InputLabel),
        rows: usize,
        sink: &mut impl ColumnSink,
    ) -> bool {
        let numbers = match label.ty {
            LabelType::Tag(TagType::Int | TagType::Long) => {
                self.index.parse_column(text, (column, rows), &mut self.integers, short_integer);
                Numbers::Ints(&self.integers)
            }
            LabelType::Tag(TagType::Double) if table.marks.trust_points() => {
                self.index.parse_column(text, (column, rows), &mut self.doubles, short_decimal);
                Numbers::Doubles(&self.doubles)
            }
            _ => return false,
        };
        numbers.count() == rows && sink.fill_numbers(label.position, numbers)
    }

    /// Parses one bound column, with a separate loop for each type. Returns the number of rows that
    /// stay in the run.
    #[inline(never)]
    fn fill(
        &mut self,
        text: &[u8],
        table: &Table,
        (bit, column, label): (usize, usize, &InputLabel),
        rows: usize,
        sink: &mut impl ColumnSink,
    ) -> usize {
        let (RunParser { index, absent, .. }, position) = (self, label.position);
        let mut any = |row: usize| {
            let cell = index.cell(text, row, column);
            match if is_textual(label) {
                Ok(None)
            } else {
                number(label, cell.raw(text), table.marks)
            } {
                Ok(Some(value)) => Entry::Value(value),
                Ok(None) if bit < 64 => {
                    absent.resize(absent.len().max(rows), 0);
                    absent[row] |= 1 << bit;
                    Entry::Absent
                }
                _ => Entry::Stop,
            }
        };
        macro_rules! fill {
            ($parse:expr, $value:expr) => {
                sink.fill(
                    position,
                    rows,
                    #[inline(always)]
                    |row| {
                        let cell = index.cell(text, row, column);
                        let short =
                            $parse(&text[cell.start as usize..], (cell.end - cell.start) as usize);
                        match short {
                            Some(number) => Entry::Value($value(number)),
                            None => any(row),
                        }
                    },
                )
            };
        }
        match label.ty {
            LabelType::Tag(TagType::Int | TagType::Long) if label.kind == Kind::Tag => {
                fill!(short_integer, Value::Tag)
            }
            LabelType::Tag(TagType::Double) if table.marks.trust_points() => {
                fill!(short_decimal, |it: f64| Value::DoubleTag(Double(it.to_bits())))
            }
            _ if is_textual(label) => sink.fill(
                position,
                rows,
                #[inline(always)]
                |row| match &*index.cell(text, row, column).text(text) {
                    [] => any(row),
                    cell if index.is_ascii || str::from_utf8(cell).is_ok() => {
                        Entry::Value(Value::string(cell))
                    }
                    _ => Entry::Stop,
                },
            ),
            _ => sink.fill(position, rows, any),
        }
    }

    /// How many of the first rows the network has an input for.
    fn fitting_rows(&self, table: &Table, rows: usize, sink: &impl ColumnSink) -> usize {
        let mut known = SmallVec::<[u64; 8]>::new();
        let mut fits = |absent: u64| {
            if known.contains(&absent) {
                return true;
            }
            known.push(absent);
            let present = table
                .binding
                .bound
                .iter()
                .enumerate()
                .filter(|&(bit, _)| bit >= 64 || absent & 1 << bit == 0);
            let positions = present
                .map(|(_, (_, label))| label.position)
                .chain(table.binding.supplied.positions());
            sink.fits(&SmallVec::<[usize; 16]>::from_iter(positions))
        };
        match &self.absent[..] {
            [] if fits(0) => rows,
            absent => absent.iter().take(rows).take_while(|&&it| fits(it)).count(),
        }
    }
}
