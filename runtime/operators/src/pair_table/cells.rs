//! The [`JoinCell`]s of one stage, each followed by room for a record, and a hash index of them.
//!
//! Cells lie side by side in the order in which their keys came, and the index is small enough to stay
//! in the cache for longer than they do. Generated code empties cells without telling the index, and
//! the same replica often comes again at once. So nothing is removed until the cells run out, and then
//! those still needed are moved together. They move as plain words, which are neither read nor released.

use std::hint::select_unpredictable;
use std::slice;

use snet_abi::JoinCell;
use snet_data::prefetch_far;

use super::zeroed::Zeroed;

const HEADER_WORDS: usize = size_of::<JoinCell>() / 8;
/// A table that runs out again and again grows to this many cells, to make that rarer.
const BUSY_CAPACITY: usize = 512;
/// A table with fewer cells stays in the cache without prefetching.
const CACHED_CELLS: usize = 1024;

pub(super) fn record_of(cell: *mut JoinCell) -> *mut u64 {
    cell.wrapping_add(1).cast()
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Entry {
    /// The key, or for a key of two split values, a hash of it.
    tag: u32,
    /// One more than the cell's number, or 0 if the entry is unused.
    place: u32,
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
    /// Open-addressed, with two entries for each cell that there is room for. Its size is a power of two.
    index: Zeroed,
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
        assert!(capacity <= u32::MAX as usize, "fewer than 2^31 replicas of a zip hold records");
        let (index, memory) = (2 * capacity * size_of::<Entry>(), 8 * stride * capacity);
        let (index, memory) = (Zeroed::new(index), Zeroed::new(memory));
        Cells { format, wide_keys: Vec::new(), index, memory, capacity, stride, len: 0 }
    }

    #[inline]
    fn cell(&self, number: usize) -> *mut JoinCell {
        self.memory.start::<u64>().wrapping_add(number * self.stride).cast()
    }

    /// The index's entry at a position, which wraps around.
    #[inline]
    fn at(&self, position: usize) -> *mut Entry {
        self.index.start::<Entry>().wrapping_add(position & (2 * self.capacity - 1))
    }

    /// Where the search for a key begins, modulo the index's size. It is even, so that the first two
    /// entries share a cache line. Folding the two halves of a wide product keeps any stride of split
    /// values from forming clusters.
    #[inline]
    fn home(key: u64) -> usize {
        let product = u128::from(key ^ 0xd6e8_feb8_6659_fd93) * 0x9e37_79b9_7f4a_7c15;
        2 * ((product >> 64) as u64 ^ (product as u64).rotate_right(32)) as u32 as usize
    }

    /// The key's cell. If it has none, there must be room for another.
    #[inline(always)]
    fn entry(&mut self, key: u64, is_wide: bool) -> *mut JoinCell {
        let home = Cells::home(key);
        // Most keys are in one of their first two entries. A branch between those would be
        // mispredicted often, and an unused entry has place 0 whatever its tag.
        // SAFETY: the index is initialised, and has an even number of entries.
        let [first, second] = unsafe { *self.at(home).cast::<[Entry; 2]>() };
        let place_in = |entry: Entry| select_unpredictable(entry.tag == key as u32, entry.place, 0);
        let place = match place_in(first) | place_in(second) {
            place if place != 0 && !is_wide => place,
            _ => self.search(key, home, is_wide),
        };
        self.cell(place as usize - 1)
    }

    #[inline]
    fn search(&mut self, key: u64, mut position: usize, is_wide: bool) -> u32 {
        let tag = key as u32 ^ ((key >> 32) as u32).wrapping_mul(0x9e37_79b1);
        loop {
            // SAFETY: the index is initialised, and nothing else refers to it.
            let entry = unsafe { &mut *self.at(position) };
            if entry.place == 0 {
                self.len += 1;
                self.wide_keys.extend(is_wide.then_some(key));
                *entry = Entry { tag, place: self.len as u32 };
                return entry.place;
            }
            if entry.tag == tag && (!is_wide || self.wide_keys[entry.place as usize - 1] == key) {
                return entry.place;
            }
            position += 1;
        }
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
            prefetch_far(self.at(Cells::home(key(words))));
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
