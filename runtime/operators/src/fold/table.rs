//! The cells of one stage, side by side in the order in which their keys came, and an index of them.
//!
//! Generated code vacates cells without telling the index. They are dropped when the index is full. A cell
//! whose status is `HELD` is a valid record, which the table owns. The unsafe code here relies on that.

use std::mem::take;
use std::sync::Arc;

use snet_abi::fold::{HELD, VACANT};
use snet_data::prefetch_far;
use snet_record::{Batch, Layout, RawBatch, Record, u32_at};

use crate::Moves;
use crate::key_index::{CACHED_CELLS, Hasher, KeyIndex};

/// A table with more cells than this does not fit in the second-level cache.
const FAR_CELLS: usize = 1 << 15;
/// An index of more entries is filled to three quarters and not to half, since memory then matters more.
const SPARSE_ENTRIES: usize = 1 << 21;

pub(super) struct Table {
    layout: Arc<Layout>,
    splits: usize,
    cells: Vec<u64>,
    len: usize,
    /// `None` until it is needed, and after the cells have moved.
    index: Option<KeyIndex>,
}

/// The most cells that an index with this many entries may hold.
fn room(entries: usize) -> usize {
    if entries > SPARSE_ENTRIES { entries / 4 * 3 } else { entries / 2 }
}

/// The hash and the tag of the key words at these byte offsets. A single word is its own tag.
#[inline(always)]
fn hash_and_tag(hasher: Hasher, words: &[u64], keys: &[u32]) -> (u64, u32) {
    if let &[only] = keys {
        return (hasher.add(0, u32_at(words, only).into()), u32_at(words, only));
    }
    let pair =
        |pair: &[u32]| pair.iter().rfold(0, |word, &at| word << 32 | u64::from(u32_at(words, at)));
    let hash = keys.chunks(2).fold(0, |hash, it| hasher.add(hash, pair(it)));
    (hash, hash as u32)
}

/// The offset of the key, if it is four consecutive words, as that of a single split on a field is.
fn adjacent(keys: &[u32]) -> Option<usize> {
    let &[first, ..] = keys else { return None };
    (keys == [first, first + 4, first + 8, first + 12]).then_some(first as usize)
}

#[inline(always)]
fn wide_key(words: &[u64], offset: usize) -> u128 {
    let bytes = bytemuck::must_cast_slice::<u64, u8>(words)[offset..].first_chunk();
    u128::from_le_bytes(*bytes.expect("the key is in the record"))
}

impl Table {
    pub fn new(layout: &Arc<Layout>, splits: u32) -> Table {
        Table {
            layout: layout.clone(),
            splits: splits as usize,
            cells: Vec::new(),
            len: 0,
            index: None,
        }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    fn statuses(&self) -> impl Iterator<Item = u64> {
        self.cells.iter().copied().step_by(self.layout.width())
    }

    pub fn held(&self) -> usize {
        self.statuses().filter(|&status| status != VACANT).count()
    }

    pub fn is_vacant(&self) -> bool {
        self.statuses().all(|status| status == VACANT)
    }

    /// See [`States::locate`](super::States::locate).
    #[inline]
    pub fn locate(
        &mut self,
        input: &Layout,
        records: &[u64],
        count: usize,
        located: &mut Vec<*mut u64>,
    ) {
        located.clear();
        let count = if self.splits == 0 { 1 } else { count };
        if self.index.as_ref().is_none_or(|index| self.len + count > room(index.entries())) {
            self.make_room(count);
        }
        self.cells.reserve(count * self.layout.width());
        match &input.key_offsets()[..self.splits] {
            &[only] => self.locate_by(&[only], input.width(), (records, count), located),
            keys if let Some(offsets) = adjacent(keys).zip(adjacent(self.layout.key_offsets()))
                && self.len < FAR_CELLS =>
            {
                self.locate_by_field(offsets, input, &records[..count * input.width()], located)
            }
            keys => self.locate_by(keys, input.width(), (records, count), located),
        }
    }

    /// Locates cells by the key words at the byte offsets `keys`. There must be room for `count`
    /// more cells.
    #[inline(always)]
    fn locate_by(
        &mut self,
        keys: &[u32],
        width: usize,
        (records, count): (&[u64], usize),
        located: &mut Vec<*mut u64>,
    ) {
        let mut index = self.index.take().expect("there is room");
        let (hasher, stride, start) = (index.hasher, self.layout.width(), self.cells.as_mut_ptr());
        let (chunk, later) = records.split_at(count * width);
        let is_large = self.len >= CACHED_CELLS;
        located.extend(chunk.chunks_exact(width).map(|words| {
            let (hash, tag) = hash_and_tag(hasher, words, keys);
            let number = (index.probe_first_two(hash, tag) as usize).wrapping_sub(1);
            let number = match number < self.len && self.has_keys(number, words, keys) {
                true => number,
                false => self.search(&mut index, (hash, tag), words, keys),
            };
            let cell = start.wrapping_add(number * stride);
            prefetch_far(cell);
            cell
        }));
        // These misses overlap with the work on this chunk.
        for words in later.chunks_exact(width).take(if is_large { count } else { 0 }) {
            index.prefetch(hash_and_tag(hasher, words, keys).0);
        }
        self.index = Some(index);
    }

    /// Like [`Table::locate_by`], for [`adjacent`] keys at these offsets in a record and in a cell. It reads and
    /// compares them as a whole.
    fn locate_by_field(
        &mut self,
        (offset, own): (usize, usize),
        input: &Layout,
        records: &[u64],
        located: &mut Vec<*mut u64>,
    ) {
        let mut index = self.index.take().expect("there is room");
        let (hasher, stride, start) = (index.hasher, self.layout.width(), self.cells.as_mut_ptr());
        for words in records.chunks_exact(input.width()) {
            let key = wide_key(words, offset);
            let hash = hasher.add(hasher.add(0, key as u64), (key >> 64) as u64);
            let mut number = (index.probe_first_two(hash, hash as u32) as usize).wrapping_sub(1);
            if number >= self.len || wide_key(&self.cells[number * stride..], own) != key {
                number = self.search(
                    &mut index,
                    (hash, hash as u32),
                    words,
                    &input.key_offsets()[..self.splits],
                );
            }
            located.push(start.wrapping_add(number * stride));
        }
        self.index = Some(index);
    }

    /// Whether a cell with the right tag is the record's. It has no branch for each word.
    #[inline(always)]
    fn has_keys(&self, number: usize, record: &[u64], keys: &[u32]) -> bool {
        let difference = |(&own, &other): (&u32, &u32)| {
            u32_at(&self.cells[number * self.layout.width()..], own) ^ u32_at(record, other)
        };
        let pairs = || self.layout.key_offsets()[..keys.len()].iter().zip(keys);
        keys.len() == 1 || pairs().fold(0, |all, pair| all | difference(pair)) == 0
    }

    /// The number of a record's cell. A new one is added within the vector's capacity, so none moves.
    #[inline(never)]
    fn search(
        &mut self,
        index: &mut KeyIndex,
        (hash, tag): (u64, u32),
        record: &[u64],
        keys: &[u32],
    ) -> usize {
        let (width, offsets) = (self.layout.width(), self.layout.key_offsets());
        let number =
            index.search(hash, tag, self.len, |number| self.has_keys(number, record, keys));
        if number == self.len {
            self.len += 1;
            self.cells.resize(self.len * width, 0);
            let cell = &mut self.cells[number * width..];
            cell[0] = VACANT;
            for (&own, &other) in offsets.iter().zip(keys) {
                cell[own as usize / 8] |= u64::from(u32_at(record, other)) << (own % 8 * 8);
            }
        }
        number
    }

    /// Drops the vacant cells, and indexes the others with room for as many again, and for `more`.
    #[cold]
    fn make_room(&mut self, more: usize) {
        self.retain(|_| true);
        let mut entries = 4;
        while room(entries) < self.len + self.len / 2 + more {
            entries *= 2;
        }
        self.cells.shrink_to(room(entries) * self.layout.width());
        let (mut index, keys) = (KeyIndex::new(entries), &self.layout.key_offsets()[..self.splits]);
        for (number, cell) in self.cells.chunks_exact(self.layout.width()).enumerate() {
            let (hash, tag) = hash_and_tag(index.hasher, cell, keys);
            index.search(hash, tag, number, |_| false);
        }
        self.index = Some(index);
    }

    /// Drops the index and the vacant cells, and removes the states for which `keeps` returns
    /// false. `keeps` must take over the references of those.
    fn retain(&mut self, mut keeps: impl FnMut(&[u64]) -> bool) {
        let (width, mut kept) = (self.layout.width(), 0);
        self.index = None;
        for at in (0..self.cells.len()).step_by(width) {
            if self.cells[at] == HELD && keeps(&self.cells[at..at + width]) {
                self.cells.copy_within(at..at + width, kept);
                kept += width;
            }
        }
        self.cells.truncate(kept);
        self.len = kept / width;
    }

    pub fn split_off(&mut self, moves: &Moves) -> Table {
        let (layout, splits) = (self.layout.clone(), self.splits as u32);
        let mut other = Table::new(&layout, splits);
        self.retain(|cell| {
            // SAFETY: the cell holds a state.
            let is_moved = moves(unsafe { Record::from_words(&layout, cell) }.replica_hash(splits));
            if is_moved {
                other.cells.extend_from_slice(cell);
                other.len += 1;
            }
            !is_moved
        });
        self.cells.shrink_to_fit();
        other
    }

    /// Adds cells with other keys.
    pub fn absorb(&mut self, mut other: Table) {
        self.cells.append(&mut other.cells);
        (self.len, self.index) = (self.len + other.len, None);
    }

    fn take_states(&mut self) -> Batch {
        self.retain(|_| true);
        let buffer = take(&mut self.cells);
        // SAFETY: the cells that are left hold states, which the table gives up.
        unsafe { Batch::from_raw(&self.layout, RawBatch { range: 0..buffer.len(), buffer }) }
    }

    pub fn into_batch(mut self) -> Batch {
        self.take_states()
    }
}

impl Drop for Table {
    fn drop(&mut self) {
        if self.layout.has_fields() {
            drop(self.take_states());
        }
    }
}
