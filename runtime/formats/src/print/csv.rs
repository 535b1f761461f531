//! Writes a row of CSV or TSV.

use csv_core::{Terminator, WriterBuilder};

use super::columns::Columns;
use super::plain_json::{is_string, write_double, write_numbers};
use crate::error::{Cause, cause};
use crate::inherited::CellValue;
use crate::names::NAMELESS;
use crate::ordinary::is_number;
use crate::{FileFormat, ValueRef, json, literal};

pub(super) struct RowWriter {
    /// Used only to decide which cells need quotes.
    quoting: csv_core::Writer,
    separator: u8,
    raw_cells: bool,
}

impl RowWriter {
    /// `None` for any other format.
    pub fn new(format: FileFormat, raw_cells: bool) -> Option<RowWriter> {
        let separator = match format {
            FileFormat::Csv => b',',
            FileFormat::Tsv => b'\t',
            _ => return None,
        };
        let quoting =
            WriterBuilder::new().delimiter(separator).terminator(Terminator::Any(b'\n')).build();
        Some(RowWriter { quoting, separator, raw_cells })
    }

    pub fn write_header(&self, out: &mut Vec<u8>, columns: &Columns) {
        let names = columns
            .names
            .iter()
            .map(|it| Some(CellValue::Text(if it.starts_with(&[NAMELESS]) { b"" } else { it })));
        // A table without columns has no header.
        _ = self.write(out, &Vec::from_iter(names), &mut Vec::new());
    }

    #[inline]
    pub fn write(
        &self,
        out: &mut Vec<u8>,
        row: &[Option<CellValue>],
        scratch: &mut Vec<u8>,
    ) -> Result<(), Cause> {
        let start = out.len();
        for cell in row {
            match *cell {
                None | Some(CellValue::Json(b"null") | CellValue::Label(ValueRef::Field(None))) => {
                }
                Some(CellValue::Text(text)) => self.write_text(out, text),
                Some(CellValue::Json(json)) => self.write_text(out, &json::text_of(json)),
                Some(CellValue::Label(ValueRef::Tag(tag) | ValueRef::BindingTag(tag))) => {
                    literal::write_integer(out, tag)
                }
                Some(CellValue::Label(ValueRef::LongTag(tag))) => literal::write_integer(out, tag),
                Some(CellValue::Label(ValueRef::DoubleTag(tag))) => write_double(out, tag.get()),
                Some(CellValue::Label(ValueRef::Field(Some(field)))) if is_string(field) => {
                    self.write_text(out, field.bytes());
                }
                Some(CellValue::Label(ValueRef::Field(Some(field)))) => {
                    scratch.clear();
                    write_numbers(scratch, field, false);
                    self.write_quoted(out, b"", scratch);
                }
            }
            out.push(self.separator);
        }
        match out.len() - start {
            0 => return Err(cause!("has no labels, and the output no columns")),
            // Readers take an empty line for no row at all.
            1 => _ = out.splice(start..start, *b"\"\""),
            _ => {}
        }
        *out.last_mut().expect("a separator has been written") = b'\n';
        Ok(())
    }

    #[inline]
    fn write_text(&self, out: &mut Vec<u8>, text: &[u8]) {
        let is_formula = matches!(text, [b'=' | b'+' | b'-' | b'@', _, ..] | [b'\t' | b'\r', ..]);
        let guard: &[u8] =
            if is_formula && !self.raw_cells && !is_number(text) { b"'" } else { b"" };
        self.write_quoted(out, guard, text);
    }

    #[inline]
    fn write_quoted(&self, out: &mut Vec<u8>, guard: &[u8], text: &[u8]) {
        if !self.quoting.should_quote(text) {
            out.extend(guard.first());
            return out.extend_from_slice(text);
        }
        out.push(b'"');
        out.extend(guard.first());
        let start = out.len();
        out.resize(start + 2 * text.len(), 0);
        let (_, _, written) = csv_core::quote(text, &mut out[start..], b'"', b'\\', true);
        out.truncate(start + written);
        out.push(b'"');
    }
}
