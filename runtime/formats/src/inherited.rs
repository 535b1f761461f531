//! The columns and keys that no label takes, on their way through the network.
//!
//! They travel as one `char` field, under a name that no input can have. So they keep their order and their
//! spelling, cost one allocation, and need no support from the runtimes. The field holds:
//!
//! 1. A byte that says whether the values are JSON, or else text.
//! 2. One *piece* with a piece for each name. A piece is a 32-bit length, and so many bytes.
//! 3. A piece for each value.

use std::borrow::Cow;

use snet_data::Field;

use crate::names::are_alike;
use crate::{Item, Value, ValueRef, json};

/// The field's name. Where each column has a field of its own, the column's name follows it.
pub(crate) const LABEL: &str = "#";

/// Begins the name of a column whose header is empty. Its number follows.
pub(crate) const NAMELESS: u8 = 0;

/// A value, as the input had it or as the network made it.
#[derive(Clone, Copy)]
pub(crate) enum Cell<'a> {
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
    /// A piece for each.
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
    pub fn cells(&self) -> impl Iterator<Item = Cell<'a>> + use<'a> {
        let is_json = self.is_json;
        pieces(self.values).map(move |it| if is_json { Cell::Json(it) } else { Cell::Text(it) })
    }
}

impl Cell<'_> {
    /// Whether the record lacks the label.
    #[inline]
    pub fn is_blank(self) -> bool {
        matches!(self, Cell::Text(b"") | Cell::Json(b"null"))
    }

    fn to_value(self) -> Value {
        match self {
            Cell::Text(text) => Value::string(text),
            Cell::Json(text) => {
                let is_numeric = text.first().is_some_and(|first| b"-0123456789[".contains(first));
                let json = str::from_utf8(text).ok().filter(|_| is_numeric);
                let numbers = json.and_then(|json| json::read_field(json).ok().flatten());
                Value::Field(Some(numbers.unwrap_or_else(|| Field::string(json::text_of(text)))))
            }
            Cell::Label(value) => value.to_owned(),
        }
    }
}

/// A column's name as a key of plain JSON.
pub(crate) fn key(name: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(name.strip_prefix(&[NAMELESS]).unwrap_or(name))
}

/// A column's name as a label that a record stream can carry.
fn label(name: &[u8]) -> Cow<'_, str> {
    match key(name) {
        key if key.is_empty() || key.starts_with(['<', '#']) => format!("_{key}").into(),
        key => key,
    }
}

/// Calls `action` with a record's labels, among which each inherited column is a field of its own.
pub fn with_inherited_labels<T>(items: &[Item], action: impl FnOnce(&mut [Item]) -> T) -> T {
    let mut all = Vec::from_iter(items.iter().filter(|it| Inherited::of(it).is_none()).copied());
    let is_replaced = |name: &[u8]| all.iter().any(|own| are_alike(own.name.as_bytes(), name));
    let columns =
        items.iter().filter_map(Inherited::of).flat_map(|it| pieces(it.names).zip(it.cells()));
    let columns = columns.filter(|(name, cell)| !cell.is_blank() && !is_replaced(name));
    let columns = Vec::from_iter(columns.map(|(name, cell)| (label(name), cell.to_value())));
    all.extend(columns.iter().map(|(name, value)| Item { name, value: value.as_ref() }));
    action(&mut all)
}
