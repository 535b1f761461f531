//! Writes an object of plain JSON, on one line.

use snet_data::{Data, Shape, Type};

use super::columns::Columns;
use super::fragment::Fragment;
use crate::error::{Cause, Excerpt, cause};
use crate::float::Style;
use crate::inherited::{CellValue, key};
use crate::names::visible;
use crate::{ValueRef, json, literal};

pub(super) struct ObjectWriter {
    /// Each column's key, with its quotes and its colon.
    openings: Vec<Fragment>,
}

impl ObjectWriter {
    pub fn new(columns: &Columns) -> ObjectWriter {
        let opening = |name: &Vec<u8>| {
            let mut opening = Vec::new();
            json::write_string(&mut opening, &key(name));
            opening.push(b':');
            Fragment::new(opening)
        };
        ObjectWriter { openings: columns.names.iter().map(opening).collect() }
    }

    #[inline]
    pub fn write(
        &self,
        out: &mut Vec<u8>,
        row: &[Option<CellValue>],
        columns: &Columns,
    ) -> Result<(), Cause> {
        let start = out.len();
        for ((cell, opening), name) in row.iter().zip(&self.openings).zip(&columns.names) {
            let Some(cell) = cell.filter(|cell| !matches!(cell, CellValue::Text(b""))) else {
                continue;
            };
            out.push(if out.len() == start { b'{' } else { b',' });
            opening.write(out);
            write_value(out, cell).ok_or_else(|| {
                cause!(
                    "has bytes in {} that are not UTF-8, which JSON cannot hold",
                    Excerpt(visible(name))
                )
            })?;
        }
        out.extend_from_slice(if out.len() == start { b"{}\n" } else { b"}\n" });
        Ok(())
    }
}

/// `None` for characters that are not UTF-8.
#[inline]
fn write_value(out: &mut Vec<u8>, cell: CellValue) -> Option<()> {
    match cell {
        CellValue::Json(json) => out.extend_from_slice(json),
        CellValue::Text(text) => json::write_string(out, str::from_utf8(text).ok()?),
        CellValue::Label(ValueRef::Field(Some(field))) if is_string(field) => {
            json::write_string(out, str::from_utf8(field.bytes()).ok()?);
        }
        CellValue::Label(ValueRef::Field(Some(field))) => write_numbers(out, field, true),
        CellValue::Label(ValueRef::DoubleTag(tag)) if tag.get().is_finite() => {
            write_double(out, tag.get())
        }
        CellValue::Label(other) => json::write_value(out, other),
    }
    Some(())
}

/// Whether a field is written as text. Characters in several dimensions are written as numbers,
/// such as the pixels of an image.
#[inline]
pub(super) fn is_string(field: &Data) -> bool {
    field.element_type().is_char() && field.extents().is_empty()
}

/// Writes a double with the fewest digits that read back the same.
#[inline]
pub(super) fn write_double(out: &mut Vec<u8>, value: f64) {
    match value.is_finite() {
        true => out.extend_from_slice(zmij::Buffer::new().format_finite(value).as_bytes()),
        false => crate::float::write(out, Type::Double, &value.to_le_bytes(), Style::Shortest),
    }
}

/// A scalar as a number, and an array as `[1,2,3]` or `[[1,2],[3,4]]`. In JSON, a number that it cannot hold
/// stands in a string.
pub(super) fn write_numbers(out: &mut Vec<u8>, field: &Data, is_json: bool) {
    let (ty, mut elements) = (field.element_type(), field.element_bytes());
    let write_next = &mut |out: &mut Vec<u8>| {
        let element = elements.next().expect("the extents fit the elements");
        match is_json {
            true => json::write_element(out, ty, element),
            false => literal::write_number(out, ty, element, Style::Shortest),
        }
    };
    match (field.shape(), field.extents()) {
        (Shape::Array(count), []) => write_nested(out, &[count], write_next),
        (_, extents) => write_nested(out, extents, write_next),
    }
}

fn write_nested(out: &mut Vec<u8>, extents: &[usize], write_next: &mut impl FnMut(&mut Vec<u8>)) {
    let Some((&length, inner)) = extents.split_first() else { return write_next(out) };
    out.push(b'[');
    for index in 0..length {
        out.extend((index > 0).then_some(b','));
        write_nested(out, inner, write_next);
    }
    out.push(b']');
}
