//! The messages between the host and `chip/wire.c`.
//!
//! A message is five words (kind, station, detail, layout, count), then so many records in that
//! layout, then each record's rest and fields as the chip keeps them. A record's pointers say only
//! whether such a block follows. A rest is a field of bytes that only the host can read.

use snet_abi::{BINARY_MODE, LabelKind, Layout, Member, Plan};
use snet_data::{Data, Field, Shape, Type};
use snet_formats::{Mode, Record, Value, ValueRef};

use crate::long_double;

/// `enum message`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Records,
    /// The detail is the code of a [`snet_abi::Fault`].
    Fault,
    /// A box emitted the variant in the detail, which it does not have.
    Variant,
    /// A starred synchrocell can neither store nor release the record.
    Stuck,
    /// At the end, the station's synchrocells hold as many records as the detail says.
    Left,
    /// From the host: there is no input yet.
    Pause,
    /// There is no work, so the host may wait for input.
    Idle,
}

const KINDS: [Kind; 7] =
    [Kind::Records, Kind::Fault, Kind::Variant, Kind::Stuck, Kind::Left, Kind::Pause, Kind::Idle];

/// Stands for any address.
const POINTER: u64 = 8;

pub struct Message {
    pub kind: Kind,
    pub station: usize,
    pub detail: u64,
    pub records: Vec<Record>,
}

/// A message of records for the entry.
#[derive(Default)]
pub struct Batch {
    pub count: usize,
    records: Vec<u8>,
    blocks: Vec<u8>,
}

fn header(kind: Kind, count: usize) -> Vec<u8> {
    [kind as u64, 0, 0, 0, count as u64].into_iter().flat_map(u64::to_le_bytes).collect()
}

pub fn pause() -> Vec<u8> {
    header(Kind::Pause, 0)
}

fn word_at(record: &[u8], offset: u32) -> Option<u64> {
    Some(u64::from_le_bytes(*record.get(offset as usize..)?.first_chunk()?))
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
            self.push_block(&Field::string(rest_bytes(rest)));
        }
        put(&mut record, 0, &first.to_le_bytes());
        for &(member, value) in values {
            if let Some(mask) = member.mask {
                let bits = word_at(&record, mask).unwrap_or(0) | bit(member);
                put(&mut record, mask, &bits.to_le_bytes());
            }
            match value {
                ValueRef::Tag(tag) | ValueRef::BindingTag(tag) => {
                    put(&mut record, member.offset, &tag.to_le_bytes());
                }
                ValueRef::Field(None) => {}
                ValueRef::Field(Some(field)) => {
                    put(&mut record, member.offset, &POINTER.to_le_bytes());
                    self.push_block(field);
                }
            }
        }
        self.records.append(&mut record);
        self.count += 1;
    }

    /// `struct cdata`.
    fn push_block(&mut self, field: &Data) {
        let (ty, shape) = (field.element_type(), field.shape());
        self.blocks.extend([0, 0, 0, 0, ty as u8, (shape == Shape::Scalar).into(), 0, 0]);
        self.blocks.extend((shape.count() as u64).to_le_bytes());
        let start = self.blocks.len();
        for element in field.element_bytes() {
            self.blocks.extend(element);
            self.blocks.resize(self.blocks.len() + ty.size() - element.len(), 0);
        }
        if ty == Type::LongDouble {
            long_double::widen(&mut self.blocks[start..]);
        }
        self.blocks.resize(self.blocks.len().next_multiple_of(8), 0);
    }

    pub fn finish(self) -> Vec<u8> {
        [header(Kind::Records, self.count), self.records, self.blocks].concat()
    }
}

/// Each label as its kind, its name and its value, so that two rests can be merged by joining them.
fn rest_bytes(rest: &Record) -> Vec<u8> {
    let mut all = Batch::default();
    for item in rest.items() {
        let (kind, tag) = match item.value {
            ValueRef::Tag(tag) => (0, tag),
            ValueRef::BindingTag(tag) => (1, tag),
            ValueRef::Field(None) => (2, 0),
            ValueRef::Field(Some(_)) => (3, 0),
        };
        all.blocks.extend([kind, tag].into_iter().flat_map(i32::to_le_bytes));
        all.push_block(&Field::string(item.name));
        if let ValueRef::Field(Some(field)) = item.value {
            all.push_block(field);
        }
    }
    all.blocks
}

/// What is left of a message.
struct Cursor<'a>(&'a [u8]);

impl Cursor<'_> {
    fn word(&mut self) -> Option<u64> {
        word_at(self.0.split_off(..8)?, 0)
    }

    fn block(&mut self) -> Option<Field> {
        let ([.., ty, scalar, _, _], count) = (self.word()?.to_le_bytes(), self.word()? as usize);
        let ty = *Type::ALL.get(usize::from(ty))?;
        let shape = if scalar == 1 && count == 1 { Shape::Scalar } else { Shape::Array(count) };
        let length = count.checked_mul(ty.size())?;
        let mut bytes = self.0.split_off(..length.checked_next_multiple_of(8)?)?[..length].to_vec();
        if ty == Type::LongDouble {
            long_double::narrow(&mut bytes);
        }
        Some(Field::from_bytes(ty, shape, &bytes))
    }

    fn rest(mut self, record: &mut Record) -> Option<()> {
        while !self.0.is_empty() {
            let (word, name) = (self.word()?, self.block()?);
            let value = match (word as u32, (word >> 32) as i32) {
                (0, tag) => Value::Tag(tag),
                (1, tag) => Value::BindingTag(tag),
                (2, _) => Value::Field(None),
                _ => Value::Field(Some(self.block()?)),
            };
            record.set(str::from_utf8(name.bytes()).ok()?, value);
        }
        Some(())
    }

    fn record(&mut self, plan: &Plan, layout: &Layout, bytes: &[u8]) -> Option<Record> {
        let (mut record, first) = (Record::default(), word_at(bytes, 0)?);
        if first & BINARY_MODE != 0 {
            record.mode = Mode::Binary;
        }
        if first > BINARY_MODE {
            Cursor(self.block()?.bytes()).rest(&mut record)?;
        }
        for member in &layout.members {
            if member.mask.map_or(Some(u64::MAX), |mask| word_at(bytes, mask))? & bit(member) == 0 {
                continue;
            }
            let label = &plan.labels[member.label as usize];
            let tag = i32::from_le_bytes(*bytes.get(member.offset as usize..)?.first_chunk()?);
            let value = match label.kind {
                LabelKind::Tag => Value::Tag(tag),
                LabelKind::BindingTag => Value::BindingTag(tag),
                LabelKind::Field if word_at(bytes, member.offset)? == 0 => Value::Field(None),
                LabelKind::Field => Value::Field(Some(self.block()?)),
            };
            record.set(&label.name, value);
        }
        Some(record)
    }
}

/// `None` if the message is damaged, which a box that writes out of bounds can cause.
pub fn decode(plan: &Plan, message: &[u8]) -> Option<Message> {
    let mut cursor = Cursor(message);
    let [kind, station, detail, layout, count] = [(); 5].map(|()| cursor.word());
    let layout = plan.layouts.get(layout? as usize)?;
    let stride = layout.stride as usize;
    let records = cursor.0.split_off(..stride.checked_mul(count? as usize)?)?;
    let records = records.chunks(stride).map(|bytes| cursor.record(plan, layout, bytes));
    Some(Message {
        kind: *KINDS.get(kind? as usize)?,
        station: Some(station? as usize).filter(|&station| station < plan.stations.len())?,
        detail: detail?,
        records: records.collect::<Option<_>>()?,
    })
}
