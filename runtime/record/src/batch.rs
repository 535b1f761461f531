//! Runs of records that travel together.

use std::mem::take;
use std::ops::Range;
use std::ptr;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use snet_abi::{BINARY_MODE, Number};
use snet_data::prefetch;

use crate::handles::{copy_to, set_u32_at};
use crate::{Draft, Layout, Member, Owned, Record, Records};

/// Batches are gathered up to this size, 32 KB. A few times as much still stays in a core's caches.
pub const BATCH_WORDS: usize = 4096;

/// Records of one layout, side by side. The batch owns their references.
pub struct Batch {
    layout: Arc<Layout>,
    /// The words in `raw.range` are valid records.
    raw: RawBatch,
    len: usize,
    /// An estimate of the memory that the records' fields take.
    pub field_bytes: usize,
    /// What the batch counts for against a queue's bound. Splitting and joining keep the total.
    pub load: usize,
    /// The worker that made it, in whose cache its fields may still be.
    pub producer: Option<u16>,
}

/// A batch's memory while generated code owns the references in it.
#[derive(Default)]
pub struct RawBatch {
    pub buffer: Vec<u64>,
    pub range: Range<usize>,
}

impl RawBatch {
    #[inline]
    pub fn words(&self) -> &[u64] {
        &self.buffer[self.range.clone()]
    }
}

impl Batch {
    pub fn new(layout: &Arc<Layout>) -> Batch {
        Batch::with_capacity(layout, 0)
    }

    pub fn with_capacity(layout: &Arc<Layout>, records: usize) -> Batch {
        let buffer = Vec::with_capacity(records * layout.width);
        // SAFETY: there are no records.
        unsafe { Batch::from_raw(layout, RawBatch { buffer, range: 0..0 }) }
    }

    /// # Safety
    ///
    /// The range must hold valid records of the layout, whose references the caller gives up.
    #[inline]
    pub unsafe fn from_raw(layout: &Arc<Layout>, raw: RawBatch) -> Batch {
        let len = raw.range.len() / layout.width;
        Batch { layout: layout.clone(), raw, len, field_bytes: 0, load: 0, producer: None }
    }

    /// Leaves the references with the words, for the caller to pass on.
    #[inline]
    pub fn into_raw(mut self) -> RawBatch {
        take(&mut self.raw)
    }

    #[inline]
    pub fn layout(&self) -> &Arc<Layout> {
        &self.layout
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The memory of the records and their fields, without the buffer's spare room.
    #[inline]
    pub fn bytes(&self) -> usize {
        8 * self.raw.range.len() + self.field_bytes
    }

    /// The field bytes of an average record.
    #[inline]
    pub fn mean_field_bytes(&self) -> usize {
        if self.field_bytes == 0 { 0 } else { self.field_bytes.div_ceil(self.len.max(1)) }
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = Record<'_>> {
        let records = self.raw.words().chunks_exact(self.layout.width);
        // SAFETY: the batch owns valid records.
        records.map(|words| unsafe { Record::from_words(&self.layout, words) })
    }

    #[inline]
    pub fn first(&self) -> Option<Record<'_>> {
        self.iter().next()
    }

    /// How many of the first records, up to `most`, have just these members and no unnamed label.
    pub fn leading_with_only(&self, members: &[usize], most: usize) -> usize {
        // For each word that is tested: its index, the bits that count, and their values.
        let mut tests = SmallVec::<[(usize, u64, u64); 4]>::from_slice(&[(0, !BINARY_MODE, 0)]);
        for (index, member) in self.layout.members.iter().enumerate().filter(|it| !it.1.is_internal)
        {
            let is_wanted = members.contains(&index);
            let Some((word, bit)) = member.slot.mask else {
                if is_wanted {
                    continue;
                }
                return 0;
            };
            let value = if is_wanted { bit } else { 0 };
            match tests.iter_mut().find(|test| test.0 == word) {
                Some(test) => *test = (word, test.1 | bit, test.2 | value),
                None => tests.push((word, bit, value)),
            }
        }
        tests.iter().fold(most.min(self.len), |count, &(word, bits, value)| {
            let mut records = self.raw.words().chunks_exact(self.layout.width).take(count);
            records.position(|words| words[word] & bits != value).unwrap_or(count)
        })
    }

    /// Copies a tag of the first records. `convert` gets its bits, with others above those of an `int`.
    #[inline]
    pub fn copy_tags<T>(&self, member: usize, to: &mut [T], convert: impl Fn(u64) -> T) {
        let offset = self.layout.members[member].slot.offset;
        for (to, words) in to.iter_mut().zip(self.raw.words().chunks_exact(self.layout.width)) {
            *to = convert(words[offset as usize / 8] >> (offset % 8 * 8));
        }
    }

    /// Takes off the first `count` records, or all if there are fewer. `field_bytes` and `load` do
    /// not change.
    #[inline]
    pub fn drain(&mut self, count: usize) -> Records<'_> {
        let (count, start) = (count.min(self.len), self.raw.range.start);
        self.len -= count;
        self.raw.range.start += count * self.layout.width;
        // SAFETY: the records are valid, and the batch no longer counts them as its own.
        unsafe { Records::from_words(&self.layout, &self.raw.buffer[start..self.raw.range.start]) }
    }

    /// # Panics
    ///
    /// If the record has another layout.
    #[inline]
    pub fn push(&mut self, record: Owned) {
        assert!(ptr::eq(record.view().layout(), &*self.layout), "a batch has one layout");
        self.extend(record.into_words(), 1);
    }

    /// Adds a record that `write` fills in.
    #[inline]
    pub fn push_with(&mut self, write: impl FnOnce(&mut Draft)) {
        let RawBatch { buffer, range } = &mut self.raw;
        buffer.resize(range.end + self.layout.width, 0);
        write(&mut Draft::new(&self.layout, &mut buffer[range.end..]));
        (range.end, self.len) = (buffer.len(), self.len + 1);
    }

    /// Changes a tag that a record has.
    ///
    /// # Panics
    ///
    /// If the value is not of the member's type.
    #[inline]
    pub fn set_tag(&mut self, index: usize, member: usize, value: Number) {
        let Member { ty, slot, .. } = self.layout.members[member];
        assert!(ty.tag() == Some(value.ty()) && index < self.len, "the record has such a tag");
        let words = &mut self.raw.buffer[self.raw.range.start + index * self.layout.width..];
        match value {
            Number::Int(value) => set_u32_at(words, slot.offset, value as u32),
            wide => words[slot.offset as usize / 8] = wide.bits(),
        }
    }

    /// Appends the words, which must be records whose references the caller gives up.
    #[inline]
    fn extend(&mut self, words: &[u64], records: usize) {
        self.raw.buffer.truncate(self.raw.range.end);
        self.raw.buffer.extend_from_slice(words);
        self.raw.range.end += words.len();
        self.len += records;
    }

    /// Appends another batch if it is small, fits and has the same layout. Otherwise returns it.
    pub fn absorb(&mut self, other: Batch) -> Option<Batch> {
        let added = other.raw.range.len();
        let fits = added < BATCH_WORDS / 4 && self.raw.range.end + added <= BATCH_WORDS;
        if !fits || !Arc::ptr_eq(&self.layout, &other.layout) {
            return Some(other);
        }
        self.field_bytes += other.field_bytes;
        self.load += other.load;
        let records = other.len;
        self.extend(other.into_raw().words(), records);
        None
    }

    /// Makes a batch of records that are being taken off this one, and moves their share of
    /// `field_bytes` and `load` to it.
    fn part(&mut self, buffer: Vec<u64>, words: usize) -> Batch {
        // SAFETY: each caller has removed these records from the batch's range, or is about to.
        let mut part =
            unsafe { Batch::from_raw(&self.layout, RawBatch { buffer, range: 0..words }) };
        part.field_bytes = self.field_bytes * part.len / self.len.max(1);
        part.load = self.load * part.len / self.len.max(1);
        part.producer = self.producer;
        self.field_bytes -= part.field_bytes;
        self.load -= part.load;
        self.len -= part.len;
        part
    }

    /// Takes off the first `count` records as a batch.
    pub fn split_front(&mut self, count: usize) -> Batch {
        let words = count * self.layout.width;
        let front = self.raw.words()[..words].to_vec();
        self.raw.range.start += words;
        self.part(front, words)
    }

    /// Takes off the records that satisfy the test. Both parts keep their order.
    pub fn extract(&mut self, mut test: impl FnMut(Record) -> bool) -> Batch {
        // The batch owns nothing while records move, so a panic in `test` only leaks.
        let (range, width) = (take(&mut self.raw.range), self.layout.width);
        let (mut taken, mut kept) = (Vec::new(), range.start);
        for at in range.clone().step_by(width) {
            let words = &self.raw.buffer[at..at + width];
            // SAFETY: this record has not been moved or overwritten yet.
            if test(unsafe { Record::from_words(&self.layout, words) }) {
                taken.extend_from_slice(words);
            } else {
                self.raw.buffer.copy_within(at..at + width, kept);
                kept += width;
            }
        }
        self.raw.range = range.start..kept;
        let words = taken.len();
        self.part(taken, words)
    }

    /// One batch for each class that occurs, in the order of the classes.
    #[inline]
    pub fn partition(mut self, class: impl Fn(Record) -> u32) -> Vec<(u32, Batch)> {
        let classes: Vec<u32> = self.iter().map(class).collect();
        let Some(&first) = classes.first() else { return Vec::new() };
        let (lowest, highest) =
            classes.iter().fold((first, first), |(a, b), &c| (a.min(c), b.max(c)));
        if lowest == highest {
            return vec![(first, self)];
        }
        let (classes, names) = densify(classes, lowest..highest);
        let (mut sizes, width) = (vec![0; names.len()], self.layout.width);
        classes.iter().for_each(|&class| sizes[class as usize] += width);
        let mut buffers: Vec<Vec<u64>> =
            sizes.iter().map(|&words| Vec::with_capacity(words)).collect();
        let mut ends: Vec<*mut u64> = buffers.iter_mut().map(Vec::as_mut_ptr).collect();
        let raw = take(&mut self.raw);
        for (words, &class) in raw.words().chunks_exact(width).zip(&classes) {
            let end = &mut ends[class as usize];
            // SAFETY: each buffer has room for all records of its class.
            unsafe { copy_to(*end, words) };
            *end = end.wrapping_add(width);
        }
        let parts = names.into_iter().zip(buffers).zip(sizes).filter(|&(_, words)| words > 0);
        let part = |((name, mut buffer), words): ((u32, Vec<u64>), usize)| {
            // SAFETY: the loop above has written this many words.
            unsafe { buffer.set_len(words) };
            (name, self.part(buffer, words))
        };
        parts.map(part).collect()
    }

    /// Like [`Batch::partition`] for `N` classes, in one pass. Each part has room for all records.
    #[inline]
    pub fn partition_among<const N: usize>(
        mut self,
        class: impl Fn(Record) -> usize,
    ) -> [Batch; N] {
        let (raw, width) = (take(&mut self.raw), self.layout.width);
        let mut buffers = [(); N].map(|()| Vec::<u64>::with_capacity(raw.range.len()));
        let mut ends = buffers.each_mut().map(Vec::as_mut_ptr);
        for words in raw.words().chunks_exact(width) {
            // SAFETY: the record is valid, and each buffer has room for all.
            unsafe {
                let end = &mut ends[class(Record::from_words(&self.layout, words)) % N];
                copy_to(*end, words);
                *end = end.add(width);
            }
        }
        std::array::from_fn(|class| {
            let mut buffer = take(&mut buffers[class]);
            let words = (ends[class].addr() - buffer.as_ptr().addr()) / 8;
            // SAFETY: the loop above has written this many words.
            unsafe { buffer.set_len(words) };
            self.part(buffer, words)
        })
    }

    /// Fetches the records' fields into the cache.
    pub fn prefetch_fields(&self) {
        for slot in &self.layout.fields {
            let records = self.raw.words().chunks_exact(self.layout.width);
            records.for_each(|words| prefetch(words[slot.offset as usize / 8] as *const u8));
        }
    }
}

/// Renumbers classes from 0, and returns the original number of each. `span` runs from the lowest
/// class to the highest.
fn densify(mut classes: Vec<u32>, span: Range<u32>) -> (Vec<u32>, Vec<u32>) {
    if span.len() <= classes.len() {
        classes.iter_mut().for_each(|class| *class -= span.start);
        return (classes, (span.start..=span.end).collect());
    }
    let mut names = classes.clone();
    names.sort_unstable();
    names.dedup();
    let numbers: FxHashMap<u32, u32> = names.iter().copied().zip(0..).collect();
    classes.iter_mut().for_each(|class| *class = numbers[class]);
    (classes, names)
}

impl Drop for Batch {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the records are valid, and the batch is not used again.
        drop(unsafe { Records::from_words(&self.layout, self.raw.words()) });
    }
}
