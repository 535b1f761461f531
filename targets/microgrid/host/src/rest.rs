//! The labels that a network cannot see, as the list of `struct label` in `chip/merge.c`.

use snet_formats::{Item, Record, Value, ValueRef};

use crate::block::{self, Cursor};

const FIELD: u16 = 0;
const TAG: u16 = 1;
const BINDING_TAG: u16 = 2;

/// Where `kind` and `name` lie.
const KEY: usize = 8;
const NAME: usize = 12;

fn label(item: Item) -> Vec<u8> {
    let (kind, tag) = match item.value {
        ValueRef::Field(_) => (FIELD, 0),
        ValueRef::Tag(tag) => (TAG, tag),
        ValueRef::BindingTag(tag) => (BINDING_TAG, tag),
    };
    let mut bytes = [[0; 4], tag.to_le_bytes()].concat();
    bytes.extend([kind, item.name.len() as u16].into_iter().flat_map(u16::to_le_bytes));
    bytes.extend(item.name.as_bytes());
    bytes.resize(bytes.len().next_multiple_of(8), 0);
    if let ValueRef::Field(Some(field)) = item.value {
        block::push(&mut bytes, field);
    }
    let size = bytes.len() as u32;
    bytes[..4].copy_from_slice(&size.to_le_bytes());
    bytes
}

pub fn encode(rest: &Record) -> Vec<u8> {
    let mut labels: Vec<_> = rest.items().map(label).collect();
    labels.sort_by(|a, b| a[KEY..].cmp(&b[KEY..]));
    labels.concat()
}

/// Adds the labels to a record.
pub fn decode(mut bytes: &[u8], record: &mut Record) -> Option<()> {
    while !bytes.is_empty() {
        let size = u32::from_le_bytes(*bytes.first_chunk()?);
        let label = bytes.split_off(..size as usize)?;
        let &[.., t0, t1, t2, t3, k0, k1, n0, n1] = label.first_chunk::<NAME>()?;
        let tag = i32::from_le_bytes([t0, t1, t2, t3]);
        let end = NAME + usize::from(u16::from_le_bytes([n0, n1]));
        let value = match (u16::from_le_bytes([k0, k1]), label.get(end.next_multiple_of(8)..)?) {
            (TAG, _) => Value::Tag(tag),
            (BINDING_TAG, _) => Value::BindingTag(tag),
            (_, []) => Value::Field(None),
            (_, field) => Value::Field(Some(Cursor(field).block()?)),
        };
        record.set(str::from_utf8(&label[NAME..end]).ok()?, value);
    }
    Some(())
}
