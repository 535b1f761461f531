//! The [`JoinCell`]s of one stage, each followed by room for a record, and a hash index of them.
//!
//! Cells lie side by side in the order in which their keys came. Generated code empties cells without telling
//! the index, and the same replica often comes again at once. So nothing is removed until the cells run out, and
//! then those still needed are moved together. They move as plain words, which are neither read nor released.

use std::slice;

use snet_abi::JoinCell;
use snet_data::prefetch_far;

use crate::key_index::{CACHED_CELLS, KeyIndex};
use crate::zeroed::Zeroed;

const HEADER_WORDS: usize = size_of::<JoinCell>() / 8;
/// A table that runs out again and again grows to this many cells, to make that rarer.
const BUSY_CAPACITY: usize = 512;

pub(super) fn record_of(cell: *mut JoinCell) -> *mut u64 {
    cell.wrapping_add(1).cast()
}

#[derive(Clone, Copy)]
pub(super) struct Format {
    /// The words of a record.
    pub width: usize,
    /// Whether keys have two split values. If so, each cell's key is kept to tell equal tags apart.
    pub has_wide_keys: bool,
    /// Whether each cell ends in a word that says if it has joined. Such a cell is never dropped, and
    /// the words of its last record still give its key.
    pub notes_joins: bool,
}

pub(super) struct Cells {
    pub format: Format,
    wide_keys: Vec<u64>,
    /// It has two entries for each cell that there is room for.
    index: KeyIndex,
    memory: Zeroed,
    capacity: usize,
    /// The size of a cell and its record, in words.
    stride: usize,
    /// The cells that have a key.
    len: usize,
}

impl Cells {
    pub fn new(format: Format) -> Cells {
        Cells::with_capacity(format, 1)
    }

    fn with_capacity(format: Format, capacity: usize) -> Cells {
        let stride = HEADER_WORDS + format.width + usize::from(format.notes_joins);
        let (index, memory) = (KeyIndex::new(2 * capacity), Zeroed::new(8 * stride * capacity));
        Cells { format, wide_keys: Vec::new(), index, memory, capacity, stride, len: 0 }
    }

    #[inline]
    fn cell(&self, number: usize) -> *mut JoinCell {
        self.memory.start::<u64>().wrapping_add(number * self.stride).cast()
    }

    /// The key's cell. If it has none, there must be room for another.
    #[inline(always)]
    fn entry(&mut self, key: u64, is_wide: bool) -> *mut JoinCell {
        let hash = self.index.hasher.add(0, key);
        let number = match self.index.probe_first_two(hash, key as u32) {
            place if place != 0 && !is_wide => place as usize - 1,
            _ => self.search(key, hash, is_wide),
        };
        self.cell(number)
    }

    #[inline]
    fn search(&mut self, key: u64, hash: u64, is_wide: bool) -> usize {
        let tag = if is_wide { hash } else { key } as u32;
        let number =
            self.index.search(hash, tag, self.len, |it| !is_wide || self.wide_keys[it] == key);
        if number == self.len {
            self.len += 1;
            self.wide_keys.extend(is_wide.then_some(key));
        }
        number
    }

    /// The cell of a zip outside all splits.
    #[inline]
    pub fn only(&mut self) -> *mut JoinCell {
        self.len = 1;
        self.cell(0)
    }

    /// See [`PairTable::locate`](super::PairTable::locate). `key` reads a record's split values.
    #[inline]
    pub fn locate(
        &mut self,
        (records, count): (&[u64], usize),
        key: impl Fn(&[u64]) -> u64,
        located: &mut Vec<*mut JoinCell>,
    ) {
        if self.len + count > self.capacity {
            self.make_room(count, &key);
        }
        let (width, is_wide) = (self.format.width, self.format.has_wide_keys);
        let chunk = records[..count * width].chunks_exact(width);
        if self.len < CACHED_CELLS {
            return located.extend(chunk.map(|words| self.entry(key(words), is_wide)));
        }
        located.extend(chunk.map(|words| {
            let cell = self.entry(key(words), is_wide);
            prefetch_far(cell.cast::<u64>().wrapping_add(self.stride - 1));
            prefetch_far(cell);
            cell
        }));
        // These misses overlap with the join loop's work on this chunk.
        for words in records[count * width..].chunks_exact(width).take(count) {
            self.index.prefetch(self.index.hasher.add(0, key(words)));
        }
    }

    pub fn occupied(&self) -> impl Iterator<Item = *mut JoinCell> {
        // SAFETY: these cells are within the table's memory, which is initialised.
        let is_occupied = |&cell: &*mut JoinCell| unsafe { (*cell).state } != JoinCell::EMPTY;
        (0..self.len).map(|number| self.cell(number)).filter(is_occupied)
    }

    /// The words of each cell that is occupied or has noted a join.
    fn needed(&self) -> impl Iterator<Item = &[u64]> {
        // SAFETY: the cells that have a key are within the table's memory, which is initialised.
        let all = unsafe { slice::from_raw_parts(self.memory.start(), self.len * self.stride) };
        // An empty cell has no queue, so its header is zero.
        all.chunks_exact(self.stride).filter(|words| words[0] != 0 || self.has_joined(words))
    }

    fn has_joined(&self, words: &[u64]) -> bool {
        self.format.notes_joins && words[self.stride - 1] != 0
    }

    /// The words of the last record of each cell that has noted a join.
    pub fn joined(&self) -> impl Iterator<Item = &[u64]> {
        self.needed().filter(|words| self.has_joined(words)).map(|words| &words[HEADER_WORDS..])
    }

    /// Drops the cells that are not needed, and leaves room for `more`. The table grows while an eighth of it is
    /// needed, so that keys which recur in turn come to keep their cells.
    #[cold]
    fn make_room(&mut self, more: usize, key: &dyn Fn(&[u64]) -> u64) {
        let (needed, before) = (self.needed().count() + more, self.capacity);
        let capacity =
            (8 * needed).min(2 * before).max((2 * before).min(BUSY_CAPACITY)).max(needed);
        *self = self.filtered(capacity.next_power_of_two(), key, |_| true);
    }

    /// Moves the needed cells whose keys pass the test to a new table.
    pub fn split_off(&mut self, key: &dyn Fn(&[u64]) -> u64, moves: impl Fn(u64) -> bool) -> Cells {
        let moved = self.filtered(self.capacity, key, &moves);
        *self = self.filtered(self.capacity, key, |key| !moves(key));
        moved
    }

    /// A table with copies of some needed cells. It must have room for them.
    fn filtered(
        &self,
        capacity: usize,
        key: &dyn Fn(&[u64]) -> u64,
        keeps: impl Fn(u64) -> bool,
    ) -> Cells {
        let mut table = Cells::with_capacity(self.format, capacity);
        for words in self.needed() {
            let key = key(&words[HEADER_WORDS..]);
            if keeps(key) {
                assert!(table.len < capacity);
                // SAFETY: the new table has room for this cell.
                unsafe {
                    table
                        .entry(key, self.format.has_wide_keys)
                        .cast::<u64>()
                        .copy_from_nonoverlapping(words.as_ptr(), self.stride)
                };
            }
        }
        table
    }
}
