//! An open-addressed hash table of [`JoinCell`]s, each followed by room for a record.
//!
//! Generated code empties cells without telling the table, and the same replica often comes again at
//! once. So nothing is ever removed. When half of the entries are in use, the table is rebuilt from
//! the occupied ones. It moves their records as plain words, and neither reads nor releases them.

use snet_abi::JoinCell;
use snet_data::prefetch;

/// The state of an entry that has no key.
const UNUSED: u32 = 0;
const HEADER_WORDS: usize = size_of::<JoinCell>() / 8;
const LINE_BYTES: usize = 64;
const HUGE_PAGE_BYTES: usize = 2 << 20;
/// A table that is rebuilt again and again grows to this many entries, to make that rarer.
const BUSY_CAPACITY: usize = 512;
/// A smaller table stays in the cache without prefetching.
const CACHED_BYTES: usize = 64 << 10;

fn is_occupied(cell: &JoinCell) -> bool {
    cell.state > JoinCell::EMPTY
}

pub(super) fn record_of(cell: *mut JoinCell) -> *mut u64 {
    cell.wrapping_add(1).cast()
}

pub(super) struct Cells {
    /// Owns the entries, which are only reached through `first`.
    _memory: Vec<u64>,
    first: *mut u64,
    /// The size of an entry, in words.
    stride: usize,
    /// A power of two.
    capacity: usize,
    used: usize,
}

impl Cells {
    /// For records of this many words.
    pub fn new(width: usize) -> Cells {
        Cells::with_capacity(HEADER_WORDS + width, 1)
    }

    fn with_capacity(stride: usize, capacity: usize) -> Cells {
        let bytes = 8 * stride * capacity;
        let alignment = match bytes {
            HUGE_PAGE_BYTES.. => HUGE_PAGE_BYTES,
            CACHED_BYTES.. => LINE_BYTES,
            _ => 8,
        };
        let mut memory = vec![0u64; (bytes + alignment) / 8];
        let first = memory.as_mut_ptr().wrapping_add(memory.as_ptr().align_offset(alignment));
        if alignment == HUGE_PAGE_BYTES {
            // Lookups are scattered, so with small pages nearly each would miss the TLB.
            // SAFETY: the advice is about the vector's own memory, and changes no contents.
            unsafe { libc::madvise(first.cast(), bytes, libc::MADV_HUGEPAGE) };
        }
        Cells { _memory: memory, first, stride, capacity, used: 0 }
    }

    /// The entry at a position, which wraps around.
    #[inline]
    fn at(&self, position: usize) -> *mut JoinCell {
        self.first.wrapping_add((position & (self.capacity - 1)) * self.stride).cast()
    }

    /// Where the search for a key begins. Two rounds of multiplication keep any stride of split
    /// values from forming clusters.
    #[inline]
    fn home(key: u64) -> usize {
        let spread = key.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        ((spread ^ spread >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93) >> 32) as usize
    }

    /// The key's cell, which is made if need be. The table must have an unused entry, or the key.
    #[inline]
    fn entry(&mut self, key: u64) -> *mut JoinCell {
        let mut position = Cells::home(key);
        loop {
            let entry = self.at(position);
            // SAFETY: `at` stays within the table's memory, which is initialised.
            let cell = unsafe { &mut *entry };
            if cell.state == UNUSED {
                (cell.key, cell.state) = (key, JoinCell::EMPTY);
                self.used += 1;
                return entry;
            }
            if cell.key == key {
                return entry;
            }
            position += 1;
        }
    }

    /// The cell of a zip outside all splits.
    #[inline]
    pub fn only(&mut self) -> *mut JoinCell {
        self.entry(0)
    }

    /// See [`PairTable::locate`](super::PairTable::locate).
    #[inline]
    pub fn locate(
        &mut self,
        records: &[u64],
        upcoming: &[u64],
        key: impl Fn(&[u64]) -> u64,
        located: &mut Vec<*mut JoinCell>,
    ) {
        let width = self.stride - HEADER_WORDS;
        let records = records.chunks_exact(width);
        if 2 * (self.used + records.len()) > self.capacity {
            self.rebuild(records.len());
        }
        located.extend(records.map(|words| self.entry(key(words))));
        if 8 * self.stride * self.capacity > CACHED_BYTES {
            for words in upcoming.chunks_exact(width) {
                let entry = self.at(Cells::home(key(words))).cast::<u64>();
                prefetch(entry);
                prefetch(entry.wrapping_add(self.stride - 1));
            }
        }
    }

    pub fn occupied(&self) -> impl Iterator<Item = *mut JoinCell> {
        // SAFETY: `at` stays within the table's memory, which is initialised.
        (0..self.capacity)
            .map(|position| self.at(position))
            .filter(|&it| is_occupied(unsafe { &*it }))
    }

    /// Drops the empty cells, and leaves room for `more` new ones.
    #[cold]
    fn rebuild(&mut self, more: usize) {
        let least = (2 * self.capacity).min(BUSY_CAPACITY);
        *self = self.filtered(|_| true, more, least);
    }

    /// Moves the occupied cells whose keys pass the test to a new table.
    pub fn split_off(&mut self, moves: impl Fn(u64) -> bool) -> Cells {
        let moved = self.filtered(&moves, 1, 1);
        *self = self.filtered(|key| !moves(key), 1, 1);
        moved
    }

    /// A table with copies of some occupied cells, which is at most a third full with `more` new ones.
    fn filtered(&self, keeps: impl Fn(u64) -> bool, more: usize, least: usize) -> Cells {
        // SAFETY: `occupied` gives entries of this table.
        let kept = || self.occupied().filter(|&cell| keeps(unsafe { (*cell).key }));
        let capacity = (3 * (kept().count() + more)).next_power_of_two().max(least);
        let mut table = Cells::with_capacity(self.stride, capacity);
        for cell in kept() {
            // SAFETY: both are entries of `stride` words, in different tables.
            unsafe {
                let copy = table.entry((*cell).key).cast::<u64>();
                copy.copy_from_nonoverlapping(cell.cast(), self.stride);
            }
        }
        table
    }
}
