//! Reading and writing records in the layouts of generated code.
//!
//! A record is a slice of words. A field member that is present holds null or a reference that the
//! record owns until it is consumed or released; nothing reads a record after that. All the unsafe
//! code here rests on that rule.

use std::mem::ManuallyDrop;

use snet_abi::{LabelKind, LabelPlan, ORIGIN_MULTIPLIER};
use snet_data::{Data, Field, prefetch};
use snet_formats::{Item, Value, ValueRef};

use crate::rest;

/// The 32 bits at a byte offset.
#[inline]
pub fn half(record: &[u64], offset: u32) -> u32 {
    (record[offset as usize / 8] >> (offset % 8 * 8)) as u32
}

#[inline]
pub fn set_half(record: &mut [u64], offset: u32, value: u32) {
    let (word, shift) = (&mut record[offset as usize / 8], offset % 8 * 8);
    *word = *word & !(0xffff_ffff << shift) | u64::from(value) << shift;
}

/// Copies a record. The usual widths take a few moves, where `memcpy` takes a call.
#[inline(always)]
pub fn copy(to: &mut [u64], from: &[u64]) {
    /// Copies the first and the last `N` words, which cover up to twice as many.
    #[inline(always)]
    fn ends<const N: usize>(to: &mut [u64], from: &[u64]) {
        let last = from.len() - N;
        to[..N].copy_from_slice(&from[..N]);
        to[last..][..N].copy_from_slice(&from[last..]);
    }
    match from.len() {
        2..=4 => ends::<2>(to, from),
        5..=8 => ends::<4>(to, from),
        _ => to.copy_from_slice(from),
    }
}

/// A label's place in a layout.
#[derive(Clone)]
pub struct Member {
    pub label: u32,
    pub name: Box<str>,
    pub kind: LabelKind,
    offset: u32,
    /// The word and the bit that say whether it is there.
    mask: Option<(usize, u64)>,
}

impl Member {
    #[inline]
    pub fn is_in(&self, record: &[u64]) -> bool {
        self.mask.is_none_or(|(word, bit)| record[word] & bit != 0)
    }

    #[inline]
    fn pointer(&self, record: &[u64]) -> *mut Data {
        record[self.offset as usize / 8] as *mut Data
    }

    #[inline]
    pub fn get<'a>(&self, record: &'a [u64]) -> Option<ValueRef<'a>> {
        self.is_in(record).then(|| match self.kind {
            LabelKind::Tag => ValueRef::Tag(half(record, self.offset) as i32),
            LabelKind::BindingTag => ValueRef::BindingTag(half(record, self.offset) as i32),
            // SAFETY: the field is present, so the borrowed record keeps it alive.
            LabelKind::Field => ValueRef::Field(unsafe { self.pointer(record).as_ref() }),
        })
    }

    /// Adds the label to a record that lacks it.
    #[inline]
    pub fn set(&self, record: &mut [u64], value: Value) {
        match value {
            Value::Tag(tag) | Value::BindingTag(tag) => set_half(record, self.offset, tag as u32),
            Value::Field(field) => {
                record[self.offset as usize / 8] = field.map_or(0, |field| field.into_raw() as u64);
            }
        }
        if let Some((word, bit)) = self.mask {
            record[word] |= bit;
        }
    }
}

/// A value with a reference of its own.
pub fn owned(value: ValueRef) -> Value {
    match value {
        ValueRef::Tag(tag) => Value::Tag(tag),
        ValueRef::BindingTag(tag) => Value::BindingTag(tag),
        ValueRef::Field(data) => Value::Field(data.map(Data::share)),
    }
}

pub struct Layout {
    /// In words.
    pub width: usize,
    pub members: Vec<Member>,
    pub fields: Vec<Member>,
    /// The byte offsets of the split values, outermost first.
    pub keys: Vec<u32>,
    /// The words that hold turns, outermost first.
    pub turns: Vec<usize>,
    pub origin: Option<u32>,
}

impl Layout {
    pub fn new(layout: &snet_abi::Layout, labels: &[LabelPlan]) -> Layout {
        let member = |member: &snet_abi::Member| Member {
            label: member.label,
            name: labels[member.label as usize].name.as_str().into(),
            kind: labels[member.label as usize].kind,
            offset: member.offset,
            mask: member.mask.map(|offset| (offset as usize / 8, 1 << (member.label % 64))),
        };
        let mut members: Vec<_> = layout.members.iter().map(member).collect();
        members.sort_by_key(|member| member.label);
        Layout {
            width: layout.stride as usize / 8,
            fields: members.iter().filter(|m| m.kind == LabelKind::Field).cloned().collect(),
            members,
            keys: layout.keys.clone(),
            turns: layout.turns.iter().map(|&offset| offset as usize / 8).collect(),
            origin: layout.origin,
        }
    }

    pub fn member(&self, label: u32) -> Option<&Member> {
        let index = self.members.binary_search_by_key(&label, |member| member.label).ok()?;
        Some(&self.members[index])
    }

    /// A hash of the outermost `splits` split values.
    #[inline]
    pub fn replica_hash(&self, record: &[u64], splits: u32) -> u32 {
        let keys = self.keys[..splits as usize].iter().map(|&offset| half(record, offset));
        keys.fold(0, |hash, key| hash.wrapping_mul(ORIGIN_MULTIPLIER).wrapping_add(key))
    }

    /// Gives `record` the place that `model` has among replicas and turns.
    #[inline]
    pub fn copy_place(&self, record: &mut [u64], model: &[u64]) {
        self.keys.iter().for_each(|&offset| set_half(record, offset, half(model, offset)));
        self.turns.iter().for_each(|&word| record[word] = model[word]);
    }

    #[inline]
    fn references(&self, record: &[u64]) -> impl Iterator<Item = ManuallyDrop<Field>> {
        let present = self.fields.iter().filter(|field| field.is_in(record));
        let pointers = present.map(|field| field.pointer(record)).filter(|data| !data.is_null());
        // SAFETY: each is a reference that the record owns, and it is not dropped by accident.
        pointers.map(|data| ManuallyDrop::new(unsafe { Field::from_raw(data) }))
    }

    /// Fetches the records' fields into the cache.
    pub fn approach_fields(&self, records: &[u64]) {
        for field in &self.fields {
            records.chunks_exact(self.width).for_each(|record| prefetch(field.pointer(record)));
        }
    }

    /// Takes the references that a second copy of the record needs.
    pub fn retain(&self, record: &[u64]) {
        rest::retain(record[0]);
        self.references(record).for_each(|field| _ = field.share().into_raw());
    }

    /// Gives up the record's references. A tally has none.
    pub fn release(&self, record: &[u64]) {
        if rest::tally(record).is_none() {
            rest::release(record[0]);
            self.references(record).for_each(|field| drop(ManuallyDrop::into_inner(field)));
        }
    }

    /// The memory that the record's fields take.
    pub fn field_bytes(&self, record: &[u64]) -> usize {
        let fields: usize = self.references(record).map(|field| field.weight()).sum();
        fields + rest::of(record).map_or(0, |rest| rest.bytes)
    }

    /// Visits the record's labels. One of the program's own hides its like in the rest.
    #[inline]
    pub fn each_item<'a>(&'a self, record: &'a [u64], mut visit: impl FnMut(Item<'a>)) {
        let item =
            |member: &'a Member| Some(Item { name: &member.name, value: member.get(record)? });
        let own = self.members.iter().filter_map(item);
        own.clone().for_each(&mut visit);
        for item in rest::of(record).into_iter().flat_map(|rest| rest.items()) {
            if !own
                .clone()
                .any(|own| own.name == item.name && own.value.kind() == item.value.kind())
            {
                visit(item);
            }
        }
    }

    /// Appends the record's labels.
    pub fn items<'a>(&'a self, record: &'a [u64], items: &mut Vec<Item<'a>>) {
        self.each_item(record, |item| items.push(item));
    }

    /// Consumes the parts, and writes a record with every label of any. The later part wins.
    pub fn merge(&self, merged: &mut [u64], parts: &[&[u64]]) {
        merged.fill(0);
        for member in &self.members {
            if let Some(value) = parts.iter().rev().find_map(|part| member.get(part)) {
                member.set(merged, owned(value));
            }
        }
        let rests = parts.iter().filter_map(|part| rest::of(part));
        let labels = &mut rests.flat_map(|rest| rest.labels().iter().cloned()).collect();
        merged[0] = rest::word(labels, rest::mode(parts[0][0]));
        parts.iter().for_each(|part| self.release(part));
    }
}
