//! Handles to records that lie in someone else's memory.
//!
//! The words behind every handle are a *valid record*: they are as many as the layout says, the first
//! holds null or a live reference to unnamed labels, and each field that is present holds null or a
//! live reference. The unsafe code here relies on that, and every safe method preserves it.

use std::mem::ManuallyDrop;

use smallvec::SmallVec;
use snet_abi::{BINARY_MODE, Double, LabelKind, LabelType, TagType};
use snet_data::{Data, Field};
use snet_formats::{Item, Mode, Value, ValueRef};
use snet_host::words;

use crate::unnamed::{self, Labels, Unnamed, release_unnamed};
use crate::{Layout, Member, replica_hash};

/// A record's sequence number in each enclosing deterministic combinator, outermost first.
pub type SeqNos = SmallVec<[u64; 2]>;

/// The 32-bit value at a byte offset of a record.
#[inline(always)]
pub fn u32_at(words: &[u64], offset: u32) -> u32 {
    (words[offset as usize / 8] >> (offset % 8 * 8)) as u32
}

#[inline]
pub(crate) fn set_u32_at(words: &mut [u64], offset: u32, value: u32) {
    let (word, shift) = (&mut words[offset as usize / 8], offset % 8 * 8);
    *word = *word & !(0xffff_ffff << shift) | u64::from(value) << shift;
}

/// Copies a record's words. The usual widths take a few moves, where `memcpy` takes a call.
///
/// # Safety
///
/// `to` must have room for them, apart from `from`.
#[inline(always)]
pub(crate) unsafe fn copy_to(to: *mut u64, from: &[u64]) {
    // The first and the last `count` words cover up to twice as many.
    // SAFETY: each use below has at least `count` words.
    let ends = |count: usize| unsafe {
        let last = from.len() - count;
        to.copy_from_nonoverlapping(from.as_ptr(), count);
        to.add(last).copy_from_nonoverlapping(from.as_ptr().add(last), count);
    };
    match from.len() {
        2..=4 => ends(2),
        5..=8 => ends(4),
        // SAFETY: the caller's promise.
        all => unsafe { to.copy_from_nonoverlapping(from.as_ptr(), all) },
    }
}

#[inline(always)]
pub(crate) fn copy(to: &mut [u64], from: &[u64]) {
    assert_eq!(to.len(), from.len());
    // SAFETY: the slices are distinct and equally long.
    unsafe { copy_to(to.as_mut_ptr(), from) }
}

/// A borrowed record.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    layout: &'a Layout,
    words: &'a [u64],
}

impl<'a> Record<'a> {
    /// # Safety
    ///
    /// The words must be a valid record of the layout, whose references outlive `'a`.
    #[inline]
    pub unsafe fn from_words(layout: &'a Layout, words: &'a [u64]) -> Record<'a> {
        Record { layout, words }
    }

    #[inline]
    pub fn layout(self) -> &'a Layout {
        self.layout
    }

    #[inline]
    pub fn words(self) -> &'a [u64] {
        self.words
    }

    /// The value of the split at this depth.
    #[inline]
    pub fn key(self, depth: usize) -> u32 {
        u32_at(self.words, self.layout.keys[depth])
    }

    /// The values of the outermost `splits` splits.
    #[inline]
    pub fn keys(self, splits: u32) -> impl Iterator<Item = u32> + 'a {
        self.layout.keys[..splits as usize].iter().map(move |&offset| u32_at(self.words, offset))
    }

    /// A hash of the outermost `splits` split values, as generated code computes it for an origin.
    #[inline]
    pub fn replica_hash(self, splits: u32) -> u32 {
        replica_hash(self.keys(splits))
    }

    /// The replica hash of the box call that made the record, if the layout keeps one.
    #[inline]
    pub fn origin(self) -> Option<u32> {
        self.layout.origin.map(|offset| u32_at(self.words, offset))
    }

    #[inline]
    pub fn seq_no(self, depth: usize) -> u64 {
        self.words[self.layout.seq_nos[depth]]
    }

    #[inline]
    pub fn seq_nos(self) -> SeqNos {
        self.layout.seq_nos.iter().map(|&word| self.words[word]).collect()
    }

    #[inline]
    pub fn mode(self) -> Mode {
        if self.words[0] & BINARY_MODE == 0 { Mode::Textual } else { Mode::Binary }
    }

    #[inline]
    pub fn unnamed(self) -> Option<&'a Unnamed> {
        // SAFETY: the record is valid.
        unsafe { unnamed::pointer(self.words[0]).as_ref() }
    }

    /// Whether the layout's member with this index is present.
    #[inline]
    pub fn has(self, member: usize) -> bool {
        self.layout.members[member].slot.is_present(self.words)
    }

    /// The value of the layout's member with this index.
    #[inline]
    pub fn get(self, member: usize) -> Option<ValueRef<'a>> {
        let Member { kind, ty, slot, .. } = self.layout.members[member];
        let word = || self.words[slot.offset as usize / 8];
        slot.is_present(self.words).then(|| match ty {
            LabelType::Tag(TagType::Int) => {
                let value = u32_at(self.words, slot.offset) as i32;
                if kind == LabelKind::Tag {
                    ValueRef::Tag(value)
                } else {
                    ValueRef::BindingTag(value)
                }
            }
            LabelType::Tag(TagType::Long) => ValueRef::LongTag(word() as i64),
            LabelType::Tag(TagType::Double) => ValueRef::DoubleTag(Double(word())),
            LabelType::Field(_) => {
                let data = word() as *const Data;
                // SAFETY: the record is valid, and the field is present.
                ValueRef::Field(unsafe { data.as_ref() })
            }
        })
    }

    /// The label of a member that holds something else than a field, by the mistake of a box.
    #[inline]
    pub fn false_field(self) -> Option<u32> {
        let slot = self.layout.fields.iter().find(|slot| {
            let address = self.words[slot.offset as usize / 8] as usize;
            // SAFETY: whoever uses the field would read there too.
            slot.is_present(self.words) && address != 0 && !unsafe { Data::is_at(address) }
        })?;
        let members = &self.layout.members;
        members.iter().find(|it| it.slot.offset == slot.offset).map(|member| member.label)
    }

    /// The fields that are present and not null. This also skips a small tag in a field's place, so
    /// that it reaches [`Record::false_field`].
    #[inline]
    fn fields(self) -> impl Iterator<Item = ManuallyDrop<Field>> {
        let present = self.layout.fields.iter().filter(move |slot| slot.is_present(self.words));
        let pointers = present.map(move |slot| self.words[slot.offset as usize / 8] as *mut Data);
        let pointers = pointers.filter(|data| data.addr() >= Data::LOWEST_ADDRESS);
        // SAFETY: the record is valid, and `ManuallyDrop` leaves the reference with it.
        pointers.map(|data| ManuallyDrop::new(unsafe { Field::from_raw(data) }))
    }

    /// The memory that the record's fields and unnamed labels take.
    #[inline]
    pub fn field_bytes(self) -> usize {
        let fields: usize = self.fields().map(|field| field.weight()).sum();
        fields + self.unnamed().map_or(0, |unnamed| unnamed.bytes)
    }

    /// A copy that shares the record's words, and has references of its own.
    #[inline]
    pub fn share(self) -> Owned<'a> {
        if let Some(unnamed) = self.unnamed() {
            unnamed.retain();
        }
        self.fields().for_each(|field| _ = field.share().into_raw());
        Owned(self)
    }

    /// Visits the record's labels. A named label hides an unnamed one of the same name and kind.
    #[inline]
    pub fn each_item(self, mut visit: impl FnMut(Item<'a>)) {
        let item = |(index, member): (usize, &'a Member)| {
            Some(Item {
                name: &member.name,
                value: self.get(index).filter(|_| !member.is_internal)?,
            })
        };
        let named = self.layout.members.iter().enumerate().filter_map(item);
        named.clone().for_each(&mut visit);
        for item in self.unnamed().into_iter().flat_map(Unnamed::items) {
            let hides = |own: Item| own.name == item.name && own.value.kind() == item.value.kind();
            if !named.clone().any(hides) {
                visit(item);
            }
        }
    }

    /// Appends the record's labels.
    #[inline]
    pub fn items(self, items: &mut Vec<Item<'a>>) {
        self.each_item(|item| items.push(item));
    }

    /// The record as messages show it.
    pub fn show(self) -> String {
        let mut items = Vec::new();
        self.items(&mut items);
        words::record(&items, [])
    }

    /// The record as faults report it.
    pub fn subject(self) -> snet_host::Subject {
        let mut items = Vec::new();
        self.items(&mut items);
        snet_host::Subject::new(&items, &[])
    }
}

/// A record whose references belong to the handle.
pub struct Owned<'a>(Record<'a>);

impl<'a> Owned<'a> {
    /// # Safety
    ///
    /// The words must be a valid record of the layout, whose references the caller gives up.
    #[inline]
    pub unsafe fn from_words(layout: &'a Layout, words: &'a [u64]) -> Owned<'a> {
        Owned(Record { layout, words })
    }

    #[inline]
    pub fn view(&self) -> Record<'_> {
        self.0
    }

    #[inline]
    pub fn layout(&self) -> &'a Layout {
        self.0.layout
    }

    /// A second record with the same words, and references of its own.
    #[inline]
    pub fn duplicate(&self) -> Owned<'a> {
        self.0.share()
    }

    /// Leaves the references with the words, for the caller to pass on.
    #[inline]
    pub fn into_words(self) -> &'a [u64] {
        ManuallyDrop::new(self).0.words
    }

    /// Moves the record into other memory, where it can be changed.
    ///
    /// # Panics
    ///
    /// If the record has another layout, or the memory another width.
    #[inline]
    pub fn move_to<'b>(self, layout: &'b Layout, words: &'b mut [u64]) -> Draft<'b> {
        assert!(std::ptr::eq(layout, self.0.layout) && words.len() == layout.width);
        copy(words, self.into_words());
        Draft { layout, words }
    }
}

impl Drop for Owned<'_> {
    #[inline]
    fn drop(&mut self) {
        self.0.fields().for_each(|field| drop(ManuallyDrop::into_inner(field)));
        // SAFETY: the handle owns the reference.
        unsafe { release_unnamed(self.0.words[0]) };
    }
}

/// Consecutive records, which iteration hands out with their references.
pub struct Records<'a> {
    layout: &'a Layout,
    words: &'a [u64],
}

impl<'a> Records<'a> {
    /// # Safety
    ///
    /// The words must be valid records of the layout, whose references the caller gives up.
    #[inline]
    pub unsafe fn from_words(layout: &'a Layout, words: &'a [u64]) -> Records<'a> {
        Records { layout, words }
    }

    /// The records that have not been handed out.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = Record<'_>> {
        let records = self.words.chunks_exact(self.layout.width);
        records.map(|words| Record { layout: self.layout, words })
    }
}

impl<'a> Iterator for Records<'a> {
    type Item = Owned<'a>;

    #[inline]
    fn next(&mut self) -> Option<Owned<'a>> {
        let words = self.words.split_off(..self.layout.width)?;
        Some(Owned(Record { layout: self.layout, words }))
    }
}

impl Drop for Records<'_> {
    #[inline]
    fn drop(&mut self) {
        self.for_each(drop);
    }
}

/// A record that is being written. Its references leak unless it is [finished](Draft::finish).
pub struct Draft<'a> {
    layout: &'a Layout,
    words: &'a mut [u64],
}

impl<'a> Draft<'a> {
    /// A record with no optional label, in which all other values are zero or null.
    #[inline]
    pub fn new(layout: &'a Layout, words: &'a mut [u64]) -> Draft<'a> {
        assert_eq!(words.len(), layout.width);
        words.fill(0);
        Draft { layout, words }
    }

    /// Adds the layout's member with this index, which the record must lack.
    ///
    /// # Panics
    ///
    /// If the value is not of the member's kind and tag type.
    #[inline]
    pub fn set(&mut self, member: usize, value: Value) {
        let Member { ty, slot, .. } = self.layout.members[member];
        let word = slot.offset as usize / 8;
        match (ty, value) {
            (LabelType::Field(_), Value::Field(field)) => {
                self.words[word] = field.map_or(0, |it| it.into_raw() as u64);
            }
            (LabelType::Tag(TagType::Int), Value::Tag(tag) | Value::BindingTag(tag)) => {
                set_u32_at(self.words, slot.offset, tag as u32);
            }
            (LabelType::Tag(TagType::Long), Value::LongTag(tag)) => self.words[word] = tag as u64,
            (LabelType::Tag(TagType::Double), Value::DoubleTag(tag)) => self.words[word] = tag.0,
            _ => panic!("a label keeps its type"),
        }
        if let Some((word, bit)) = slot.mask {
            self.words[word] |= bit;
        }
    }

    /// Takes the labels over as the unnamed ones, which the record must lack.
    #[inline]
    pub fn set_unnamed(&mut self, labels: &mut Labels, mode: Mode) {
        self.words[0] = unnamed::word(labels, mode);
    }

    #[inline]
    pub fn set_key(&mut self, depth: usize, key: u32) {
        set_u32_at(self.words, self.layout.keys[depth], key);
    }

    #[inline]
    pub fn set_seq_no(&mut self, depth: usize, seq_no: u64) {
        self.words[self.layout.seq_nos[depth]] = seq_no;
    }

    /// Puts the record in the same replica as `model`, with the same sequence numbers.
    #[inline]
    pub fn place_like(&mut self, model: Record) {
        (0..self.layout.keys.len()).for_each(|depth| self.set_key(depth, model.key(depth)));
        for depth in 0..self.layout.seq_nos.len() {
            self.set_seq_no(depth, model.seq_no(depth));
        }
    }

    /// Copies the words of a record that lived in another process. Its fields and unnamed labels
    /// become null, for the caller to [set](Draft::set) again. Returns whether it had unnamed labels.
    #[inline]
    pub fn copy_without_references(&mut self, words: impl Iterator<Item = u64>) -> bool {
        // The iterator might panic, so it does not run while the draft holds foreign pointers.
        let copied: SmallVec<[u64; 16]> = words.take(self.words.len()).collect();
        self.words.copy_from_slice(&copied);
        self.words[0] &= BINARY_MODE;
        self.layout.fields.iter().for_each(|slot| self.words[slot.offset as usize / 8] = 0);
        copied[0] > BINARY_MODE
    }

    #[inline]
    pub fn view(&self) -> Record<'_> {
        Record { layout: self.layout, words: self.words }
    }

    /// For code that overwrites the draft with another valid record.
    #[inline]
    pub fn as_mut_ptr(&mut self) -> *mut u64 {
        self.words.as_mut_ptr()
    }

    #[inline]
    pub fn finish(self) -> Owned<'a> {
        Owned(Record { layout: self.layout, words: self.words })
    }
}
