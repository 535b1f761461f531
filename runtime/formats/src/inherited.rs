//! The columns and keys that no label takes, on their way through the network.
//!
//! They travel as one `char` field, under a name that no input can have. So they keep their order and their
//! spelling, cost one allocation, and need no support from the runtimes. The field holds:
//!
//! 1. A byte that says whether the values are JSON, or else text.
//! 2. One *piece* with a piece for each name. A piece is a 32-bit length, and so many bytes.
//! 3. A piece for each value.

use std::borrow::Cow;

use snet_data::{Field, Type};

use crate::names::{are_alike, visible};
use crate::{Item, Value, ValueRef, json};

/// The field's name. Where each column has a field of its own, the column's name follows it.
pub(crate) const LABEL: &str = "#";

/// A value, as the input had it or as the network made it.
#[derive(Clone, Copy)]
pub(crate) enum CellValue<'a> {
    Text(&'a [u8]),
    Json(&'a [u8]),
    Label(ValueRef<'a>),
}

#[inline]
pub(crate) fn push_piece(out: &mut Vec<u8>, bytes: &[u8]) {
    out.extend_from_slice(&(bytes.len() as u32).to_le_bytes());
    out.extend_from_slice(bytes);
}

#[inline]
fn take_piece<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = u32::from_le_bytes(bytes.split_off(..4)?.try_into().ok()?);
    bytes.split_off(..length as usize)
}

#[inline]
pub(crate) fn pieces(mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    std::iter::from_fn(move || take_piece(&mut bytes))
}

/// What precedes the values of these columns.
pub(crate) fn head<'a>(is_json: bool, names: impl Iterator<Item = &'a [u8]>) -> Vec<u8> {
    let (mut head, mut all) = (vec![is_json.into()], Vec::new());
    names.for_each(|name| push_piece(&mut all, name));
    push_piece(&mut head, &all);
    head
}

/// The contents of such a field.
pub(crate) struct Inherited<'a> {
    is_json: bool,
    /// The names of the columns, as one piece each.
    pub names: &'a [u8],
    values: &'a [u8],
}

impl<'a> Inherited<'a> {
    /// `None` for any other label.
    #[inline]
    pub fn of(item: &Item<'a>) -> Option<Inherited<'a>> {
        let (true, ValueRef::Field(Some(field))) = (item.name.starts_with(LABEL), item.value)
        else {
            return None;
        };
        let (&is_json, mut values) = field.bytes().split_first()?;
        Some(Inherited { is_json: is_json != 0, names: take_piece(&mut values)?, values })
    }

    #[inline]
    pub fn cells(&self) -> impl Iterator<Item = CellValue<'a>> + use<'a> {
        let is_json = self.is_json;
        pieces(self.values).map(move |piece| CellValue::of(is_json, piece))
    }
}

impl CellValue<'_> {
    /// The value in a piece. An empty piece is an empty cell, also among JSON values.
    #[inline]
    pub fn of(is_json: bool, piece: &[u8]) -> CellValue<'_> {
        if is_json && !piece.is_empty() { CellValue::Json(piece) } else { CellValue::Text(piece) }
    }

    /// Whether the record lacks the label.
    #[inline]
    pub fn is_blank(self) -> bool {
        matches!(self, CellValue::Text(b"") | CellValue::Json(b"null"))
    }

    fn to_value(self) -> Value {
        match self {
            CellValue::Text(text) => Value::string(text),
            CellValue::Json(text) => {
                let is_numeric = text.first().is_some_and(|first| b"-0123456789[".contains(first));
                let json = str::from_utf8(text).ok().filter(|_| is_numeric);
                let numbers = json.and_then(|json| json::read_field(json).ok().flatten());
                let numbers = numbers.filter(|it| !rounds_an_integer(it.element_type(), text));
                Value::Field(Some(numbers.unwrap_or_else(|| Field::string(json::text_of(text)))))
            }
            CellValue::Label(value) => value.to_owned(),
        }
    }
}

/// Whether a JSON array has an integer with more digits than a `double` surely holds, and yet is read as `double`s.
fn rounds_an_integer(element: Type, json: &[u8]) -> bool {
    let is_long_integer = |word: &[u8]| {
        let digits = word.iter().filter(|it| it.is_ascii_digit()).count();
        digits > f64::DIGITS as usize && !word.iter().any(|it| b".eE".contains(it))
    };
    element == Type::Double && json.split(|&it| it == b',').any(is_long_integer)
}

/// A column's name as a key of plain JSON.
pub(crate) fn key(name: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(visible(name))
}

/// A column's name as a label that a record stream can carry.
fn label(name: &[u8], is_taken: impl Fn(&str) -> bool) -> Cow<'_, str> {
    let mut label = key(name);
    if label.is_empty() || label.starts_with(['<', '#']) {
        label.to_mut().insert(0, '_');
        while is_taken(&label) {
            label.to_mut().insert(0, '_');
        }
    }
    label
}

/// Calls `action` with a record's labels, among which each inherited column is a field of its own.
pub fn with_inherited_labels<T>(items: &[Item], action: impl FnOnce(&mut [Item]) -> T) -> T {
    let mut all = Vec::from_iter(items.iter().filter(|it| Inherited::of(it).is_none()).copied());
    let is_replaced = |name: &[u8]| all.iter().any(|own| are_alike(own.name.as_bytes(), name));
    let columns =
        items.iter().filter_map(Inherited::of).flat_map(|it| pieces(it.names).zip(it.cells()));
    let columns = columns.filter(|(name, cell)| !cell.is_blank() && !is_replaced(name));
    let columns = Vec::from_iter(columns);
    let is_taken = |label: &str| {
        all.iter().any(|it| it.name == label) || columns.iter().any(|it| it.0 == label.as_bytes())
    };
    let columns =
        Vec::from_iter(columns.iter().map(|(name, cell)| (label(name, is_taken), cell.to_value())));
    all.extend(columns.iter().map(|(name, value)| Item { name, value: value.as_ref() }));
    action(&mut all)
}
