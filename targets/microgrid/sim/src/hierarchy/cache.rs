//! The tags of a set-associative cache with LRU replacement.

use crate::Cycle;

const EMPTY: u64 = u64::MAX;

#[derive(Clone, Copy)]
pub struct Entry {
    pub line: u64,
    /// When the data arrives. Until then, further requests for the line wait for the same fill.
    pub filled: Cycle,
    pub dirty: bool,
    /// Another cache may hold the line too.
    pub shared: bool,
}

impl Entry {
    pub const fn new(line: u64, filled: Cycle) -> Self {
        Entry { line, filled, dirty: false, shared: false }
    }
}

#[derive(Clone)]
pub struct Cache {
    /// Each set is in the order of last use, latest first.
    entries: Vec<Entry>,
    ways: usize,
    index_bits: u32,
}

impl Cache {
    pub fn new(lines: u64, ways: u64) -> Self {
        Cache {
            entries: vec![Entry::new(EMPTY, 0); lines as usize],
            ways: ways as usize,
            index_bits: (lines / ways).ilog2(),
        }
    }

    #[inline]
    fn set(&mut self, line: u64) -> &mut [Entry] {
        let bits = self.index_bits;
        let index = (line ^ line >> bits ^ line >> (2 * bits)) & ((1 << bits) - 1);
        &mut self.entries[index as usize * self.ways..][..self.ways]
    }

    /// Finds a line and counts that as a use.
    #[inline]
    pub fn touch(&mut self, line: u64) -> Option<&mut Entry> {
        let set = self.set(line);
        let way = set.iter().position(|entry| entry.line == line)?;
        for way in (0..way).rev() {
            set.swap(way, way + 1);
        }
        Some(&mut set[0])
    }

    /// Finds a line on behalf of another cache.
    pub fn snoop(&mut self, line: u64) -> Option<&mut Entry> {
        self.set(line).iter_mut().find(|entry| entry.line == line)
    }

    /// Adds a line, and returns the one that it displaces.
    pub fn insert(&mut self, entry: Entry) -> Option<Entry> {
        let set = self.set(entry.line);
        set.rotate_right(1);
        Some(std::mem::replace(&mut set[0], entry)).filter(|old| old.line != EMPTY)
    }

    pub fn invalidate(&mut self, line: u64) {
        let set = self.set(line);
        if let Some(way) = set.iter().position(|entry| entry.line == line) {
            set[way].line = EMPTY;
            set[way..].rotate_left(1);
        }
    }
}
