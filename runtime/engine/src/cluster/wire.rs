//! Messages as bytes. All ranks run one program, so a record's words cross as they are, followed by
//! what its pointers stand for.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use snet_abi::LabelKind;
use snet_data::{Data, Field, Shape, Type};
use snet_formats::{Value, ValueRef};
use snet_record::{Batch, Layout, Record};

/// A field of this size crosses once in a message, however many of its records share it.
const SHARED_BYTES: usize = 256;

const NULL: u64 = 0;
const REPEATED: u64 = 1;
const SCALAR: u64 = 2;
const ARRAY: u64 = 3;
const TAG: u64 = 4;
const BINDING_TAG: u64 = 5;
const LONG_TAG: u64 = 6;
const DOUBLE_TAG: u64 = 7;

/// The members of a layout that are fields.
#[inline]
fn fields(layout: &Layout) -> impl Iterator<Item = usize> {
    let members = if layout.has_fields() { layout.members() } else { &[] };
    (0..members.len()).filter(|&member| members[member].kind == LabelKind::Field)
}

#[derive(Default)]
pub struct Writer {
    pub bytes: Vec<u8>,
    /// The large fields so far, by address. The references keep the addresses from being used again.
    shared: FxHashMap<usize, (u64, Field)>,
}

impl Writer {
    #[inline]
    pub fn word(&mut self, word: u64) {
        self.bytes.extend_from_slice(&word.to_le_bytes());
    }

    pub fn words(&mut self, words: &[u64]) {
        words.iter().for_each(|&word| self.word(word));
    }

    /// Replaces the word at an offset.
    pub fn fill_in(&mut self, at: usize, word: u64) {
        self.bytes[at..at + 8].copy_from_slice(&word.to_le_bytes());
    }

    pub fn text(&mut self, text: &str) {
        self.word(text.len() as u64);
        self.bytes.extend_from_slice(text.as_bytes());
    }

    #[inline]
    pub fn record(&mut self, record: Record) {
        self.words(record.words());
        fields(record.layout()).filter_map(|it| record.get(it)).for_each(|value| self.value(value));
        if let Some(unnamed) = record.unnamed() {
            self.word(unnamed.labels().len() as u64);
            for item in unnamed.items() {
                self.text(item.name);
                self.value(item.value);
            }
        }
    }

    /// One word with the form in its lowest byte, and then a wide tag's word or a field's bytes.
    fn value(&mut self, value: ValueRef) {
        match value {
            ValueRef::Tag(tag) => self.word(u64::from(tag as u32) << 8 | TAG),
            ValueRef::BindingTag(tag) => self.word(u64::from(tag as u32) << 8 | BINDING_TAG),
            ValueRef::LongTag(tag) => self.words(&[LONG_TAG, tag as u64]),
            ValueRef::DoubleTag(tag) => self.words(&[DOUBLE_TAG, tag.0]),
            ValueRef::Field(None) => self.word(NULL),
            ValueRef::Field(Some(data)) => self.field(data),
        }
    }

    fn field(&mut self, data: &Data) {
        if data.bytes().len() >= SHARED_BYTES {
            let address = std::ptr::from_ref(data).addr();
            if let Some(&(index, _)) = self.shared.get(&address) {
                return self.word(index << 8 | REPEATED);
            }
            self.shared.insert(address, (self.shared.len() as u64, data.share()));
        }
        let form = if data.shape() == Shape::Scalar { SCALAR } else { ARRAY };
        let (count, rank) = (data.shape().count() as u64, data.extents().len() as u64);
        self.word(count << 24 | rank << 16 | (data.element_type() as u64) << 8 | form);
        data.extents().iter().for_each(|&extent| self.word(extent as u64));
        self.bytes.extend_from_slice(data.bytes());
    }
}

pub struct Reader<'a> {
    bytes: &'a [u8],
    shared: Vec<Field>,
    field_bytes: usize,
}

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Reader { bytes, shared: Vec::new(), field_bytes: 0 }
    }

    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    #[inline]
    fn take(&mut self, count: usize) -> &'a [u8] {
        self.bytes.split_off(..count).expect("all ranks run the same program")
    }

    #[inline]
    pub fn word(&mut self) -> u64 {
        u64::from_le_bytes(self.take(8).try_into().expect("it has eight bytes"))
    }

    pub fn words<T: FromIterator<u64>>(&mut self, count: u64) -> T {
        (0..count).map(|_| self.word()).collect()
    }

    pub fn text(&mut self) -> &'a str {
        let length = self.word() as usize;
        str::from_utf8(self.take(length)).expect("it was written from a string")
    }

    pub fn records(&mut self, layout: &Arc<Layout>, count: usize) -> Batch {
        let mut batch = Batch::with_capacity(layout, count);
        for _ in 0..count {
            batch.push_with(|record| {
                let words = self.take(8 * layout.width()).as_chunks().0.iter();
                let had_unnamed =
                    record.copy_without_references(words.map(|&it| u64::from_le_bytes(it)));
                for field in fields(layout) {
                    if record.view().has(field) {
                        record.set(field, self.value());
                    }
                }
                if had_unnamed {
                    let labels =
                        &mut (0..self.word()).map(|_| (self.text().into(), self.value())).collect();
                    record.set_unnamed(labels, record.view().mode());
                    self.field_bytes += 128;
                }
            });
        }
        batch.field_bytes = std::mem::take(&mut self.field_bytes);
        batch
    }

    fn value(&mut self) -> Value {
        let word = self.word();
        let shape = match word & 0xff {
            TAG => return Value::Tag((word >> 8) as i32),
            BINDING_TAG => return Value::BindingTag((word >> 8) as i32),
            LONG_TAG => return Value::LongTag(self.word() as i64),
            DOUBLE_TAG => return Value::DoubleTag(snet_abi::Double(self.word())),
            NULL => return Value::Field(None),
            REPEATED => return Value::Field(Some(self.shared[(word >> 8) as usize].clone())),
            SCALAR => Shape::Scalar,
            _ => Shape::Array((word >> 24) as usize),
        };
        let ty = Type::ALL[(word >> 8) as u8 as usize];
        let extents = Vec::from_iter((0..(word >> 16) as u8).map(|_| self.word() as usize));
        let field = Field::from_bytes(ty, shape, self.take(shape.count() * ty.size()))
            .with_extents(&extents);
        self.field_bytes += field.footprint();
        if field.bytes().len() >= SHARED_BYTES {
            self.shared.push(field.clone());
        }
        Value::Field(Some(field))
    }
}
