//! The messages between the host and the runtime's `wire.c`.
//!
//! A message is a [`Header`], then so many records in its
//! layout, then each record's rest and fields as the chip keeps them. A record's pointers say only
//! whether such a block follows. A rest is a field of bytes.

use snet_abi::{BINARY_MODE, Layout, Member, Number, Plan};
use snet_chip::talk::Header;
pub use snet_chip::talk::Message as Kind;
use snet_data::Field;
use snet_formats::{Mode, Record, Value, ValueRef};

use crate::block::{self, Cursor};
use crate::rest;

/// The value of a pointer in a message. It says only that a block follows.
const POINTER: u64 = 8;

pub struct Message {
    pub kind: Kind,
    pub station: usize,
    pub detail: u64,
    pub records: Vec<Record>,
    /// What follows the records' blocks: the text of a [`Kind::Failure`].
    pub text: Vec<u8>,
}

/// A message of records for the entry.
#[derive(Default)]
pub struct Batch {
    pub count: usize,
    records: Vec<u8>,
    blocks: Vec<u8>,
}

fn header(kind: Kind, count: usize) -> Vec<u8> {
    let header = Header { kind: kind as u64, count: count as u64, ..Header::default() };
    header.words().into_iter().flat_map(u64::to_le_bytes).collect()
}

pub fn limits(limits: &[u64], keeps_going: bool) -> Vec<u8> {
    let header = Header {
        kind: Kind::Limits as u64,
        detail: keeps_going.into(),
        count: limits.len() as u64,
        ..Header::default()
    };
    header.words().into_iter().chain(limits.iter().copied()).flat_map(u64::to_le_bytes).collect()
}

pub fn abandon() -> Vec<u8> {
    header(Kind::Abandon, 0)
}

pub fn pause() -> Vec<u8> {
    header(Kind::Pause, 0)
}

pub fn parameter(position: usize, value: &Value) -> Vec<u8> {
    let mut blocks = Vec::new();
    let detail = match value.as_ref() {
        ValueRef::Field(Some(field)) => {
            block::push(&mut blocks, field);
            POINTER
        }
        other => other.number().map_or(0, Number::bits),
    };
    let header = Header {
        kind: Kind::Parameter as u64,
        station: position as u64,
        detail,
        ..Header::default()
    };
    header.words().into_iter().flat_map(u64::to_le_bytes).chain(blocks).collect()
}

pub fn make(station: u32) -> Vec<u8> {
    let header = Header { kind: Kind::Make as u64, station: station.into(), ..Header::default() };
    header.words().into_iter().flat_map(u64::to_le_bytes).collect()
}

fn word_at(record: &[u8], offset: u32) -> Option<u64> {
    Cursor(record.get(offset as usize..)?).word()
}

fn put(record: &mut [u8], offset: u32, bytes: &[u8]) {
    record[offset as usize..][..bytes.len()].copy_from_slice(bytes);
}

fn bit(member: &Member) -> u64 {
    1 << (member.label % 64)
}

impl Batch {
    pub fn bytes(&self) -> usize {
        self.records.len() + self.blocks.len()
    }

    /// The values must be in the order of the layout's members.
    pub fn push(&mut self, layout: &Layout, values: &[(&Member, ValueRef)], rest: &Record) {
        let mut record = vec![0; layout.stride as usize];
        let mut first = if rest.mode == Mode::Binary { BINARY_MODE } else { 0 };
        if rest.items().next().is_some() {
            first |= POINTER;
            block::push(&mut self.blocks, &Field::string(rest::encode(rest)));
        }
        put(&mut record, 0, &first.to_le_bytes());
        for &(member, value) in values {
            if let Some(mask) = member.mask {
                let bits = word_at(&record, mask).unwrap_or(0) | bit(member);
                put(&mut record, mask, &bits.to_le_bytes());
            }
            match value {
                tag if let Some(number) = tag.number() => {
                    put(
                        &mut record,
                        member.offset,
                        &number.bits().to_le_bytes()[..number.ty().bytes() as usize],
                    );
                }
                ValueRef::Field(Some(field)) => {
                    put(&mut record, member.offset, &POINTER.to_le_bytes());
                    block::push(&mut self.blocks, field);
                }
                _ => {}
            }
        }
        self.records.append(&mut record);
        self.count += 1;
    }

    pub fn finish(self) -> Vec<u8> {
        [header(Kind::Records, self.count), self.records, self.blocks].concat()
    }
}

/// The record that `bytes` begin with. `block` gives the field behind each pointer in turn.
pub fn record(
    plan: &Plan,
    layout: &Layout,
    bytes: &[u8],
    mut block: impl FnMut(u64) -> Option<Field>,
) -> Option<Record> {
    let (mut record, first) = (Record::default(), word_at(bytes, 0)?);
    if first & BINARY_MODE != 0 {
        record.mode = Mode::Binary;
    }
    if first > BINARY_MODE {
        rest::decode(block(first & !BINARY_MODE)?.bytes(), &mut record)?;
    }
    let mut own = Vec::new();
    for member in &layout.members {
        if member.mask.map_or(Some(u64::MAX), |mask| word_at(bytes, mask))? & bit(member) == 0 {
            continue;
        }
        let label = &plan.labels[member.label as usize];
        let value = match label.ty.tag() {
            Some(ty) => {
                let own = bytes.get(member.offset as usize..)?.get(..ty.bytes() as usize)?;
                let bits = own.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
                Value::tag(label.kind, Number::from_bits(ty, bits))
            }
            None => match word_at(bytes, member.offset)? {
                0 => Value::Field(None),
                pointer => Value::Field(Some(block(pointer)?)),
            },
        };
        own.extend((!label.is_internal).then_some((&label.name, value)));
    }
    // A label that a signature hides has the name of the visible one, and a higher number.
    own.into_iter().rev().for_each(|(name, value)| record.set(name, value));
    Some(record)
}

/// `None` if the message is damaged, which a box that writes out of bounds can cause.
pub fn decode(plan: &Plan, message: &[u8]) -> Option<Message> {
    let mut cursor = Cursor(message);
    let Header { kind, station, detail, layout, count } = Header::read(|| cursor.word())?;
    let layout = plan.layouts.get(layout as usize)?;
    let stride = layout.stride as usize;
    let records = cursor.0.split_off(..stride.checked_mul(count as usize)?)?;
    let records =
        records.chunks(stride).map(|bytes| record(plan, layout, bytes, |_| cursor.block()));
    let records = records.collect::<Option<_>>()?;
    Some(Message {
        kind: Kind::from_number(kind)?,
        station: Some(station as usize).filter(|&station| station < plan.stations.len())?,
        detail,
        records,
        text: cursor.0.to_vec(),
    })
}
