//! A hash table from replicas to the records that wait in them.
//!
//! It is open-addressed so that a replica's entry is one cache line, which can be fetched ahead.

use snet_data::prefetch;

use super::store::Queue;

const SMALLEST: usize = 64;

#[derive(Clone, Copy, Default)]
pub struct Waiters {
    pub replica: u64,
    /// Empty in a vacant entry.
    pub queue: Queue,
    /// The slot that they all fill.
    pub slot: u8,
}

pub struct Table {
    /// A power of two, and at most half are in use.
    entries: Vec<Waiters>,
    len: usize,
}

impl Default for Table {
    fn default() -> Table {
        Table { entries: vec![Waiters::default(); SMALLEST], len: 0 }
    }
}

impl Table {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn iter(&self) -> impl Iterator<Item = &Waiters> {
        self.entries.iter().filter(|entry| !entry.queue.is_empty())
    }

    /// Two rounds of multiplication, so that no stride of split values forms clusters.
    #[inline]
    fn home(&self, replica: u64) -> usize {
        let spread = replica.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mixed = (spread ^ spread >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93);
        (mixed >> 32) as usize & (self.entries.len() - 1)
    }

    /// Makes room for so many more entries. Positions change.
    #[inline]
    pub fn reserve(&mut self, more: usize) {
        if 2 * (self.len + more) > self.entries.len() {
            self.grow((2 * (self.len + more)).next_power_of_two());
        }
    }

    #[cold]
    fn grow(&mut self, size: usize) {
        let old = std::mem::replace(&mut self.entries, vec![Waiters::default(); size]);
        for entry in old.into_iter().filter(|entry| !entry.queue.is_empty()) {
            let position = self.find(entry.replica, self.home(entry.replica));
            self.entries[position] = entry;
        }
    }

    /// Where the search for a replica begins. That entry is fetched into the cache.
    #[inline]
    pub fn approach(&self, replica: u64) -> usize {
        let home = self.home(replica);
        prefetch(self.entries.as_ptr().wrapping_add(home));
        home
    }

    /// The position of the replica's entry, or of the vacant one that it would take.
    #[inline]
    pub fn find(&self, replica: u64, mut position: usize) -> usize {
        loop {
            let entry = &self.entries[position];
            if entry.queue.is_empty() || entry.replica == replica {
                return position;
            }
            position = (position + 1) & (self.entries.len() - 1);
        }
    }

    #[inline]
    pub fn at(&mut self, position: usize) -> &mut Waiters {
        &mut self.entries[position]
    }

    #[inline]
    pub fn insert(&mut self, position: usize, waiters: Waiters) {
        self.entries[position] = waiters;
        self.len += 1;
    }

    /// Moves later entries back into the gap, so that no search ends early.
    #[inline]
    pub fn remove(&mut self, mut gap: usize) {
        let (mask, mut position) = (self.entries.len() - 1, gap);
        loop {
            position = (position + 1) & mask;
            let entry = self.entries[position];
            if entry.queue.is_empty() {
                break;
            }
            let distance = |from: usize| position.wrapping_sub(from) & mask;
            if distance(self.home(entry.replica)) >= distance(gap) {
                self.entries[gap] = entry;
                gap = position;
            }
        }
        self.entries[gap].queue = Queue::EMPTY;
        self.len -= 1;
    }
}
