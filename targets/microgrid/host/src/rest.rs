//! The labels that a network cannot see, as the list of `struct label` in `chip/c/merge.c`.

use snet_abi::{Number, TagType};
use snet_formats::{Item, Kind, Record, Value, ValueRef};

use crate::block::{self, Cursor};

const KINDS: [Kind; 3] = [Kind::Field, Kind::Tag, Kind::BindingTag];

/// Where `kind` and `name` lie.
const KEY: usize = 16;
const NAME: usize = 20;

fn label(item: Item) -> Vec<u8> {
    let (kind, tag) = (item.value.kind() as u16, item.value.number().unwrap_or(Number::Int(0)));
    let mut bytes = [(tag.ty() as u64) << 32, tag.bits()].map(u64::to_le_bytes).concat();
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
        let mut head = Cursor(label);
        let tag =
            Number::from_bits(*TagType::ALL.get((head.word()? >> 32) as usize)?, head.word()?);
        let &[k0, k1, n0, n1] = head.0.first_chunk()?;
        let end = NAME + usize::from(u16::from_le_bytes([n0, n1]));
        let kind = *KINDS.get(usize::from(u16::from_le_bytes([k0, k1])))?;
        let value = match (kind, label.get(end.next_multiple_of(8)..)?) {
            (Kind::Field, []) => Value::Field(None),
            (Kind::Field, field) => Value::Field(Some(Cursor(field).block()?)),
            _ => Value::tag(kind, tag),
        };
        record.set(str::from_utf8(&label[NAME..end]).ok()?, value);
    }
    Some(())
}
