//! The tags of a set-associative cache with LRU replacement.

use crate::Cycle;
use crate::prefetch::prefetch;
use std::hint::select_unpredictable;

const EMPTY: u64 = u64::MAX;
/// The associativity for which the loops over a set are unrolled.
const USUAL_WAYS: usize = 4;

pub const DIRTY: u64 = 1 << 8;
/// Another cache may hold the line too.
pub const SHARED: u64 = 1 << 9;
const FLAG_BITS: u32 = 10;

/// The flag on an L2 line which says that this core's data cache may hold it. Cores that are eight
/// apart share a flag.
pub fn read_by(core: usize) -> u64 {
    1 << (core % 8)
}

#[derive(Clone, Copy)]
#[repr(align(16))]
pub struct Entry {
    pub line: u64,
    /// The cycle of the fill, with the flags in the low bits.
    state: u64,
}

impl Entry {
    pub const fn new(line: u64, filled: Cycle, flags: u64) -> Self {
        Entry { line, state: filled << FLAG_BITS | flags }
    }

    /// When the data arrives. Until then, further requests for the line wait for the same fill.
    pub fn filled(&self) -> Cycle {
        self.state >> FLAG_BITS
    }

    pub fn has(&self, flag: u64) -> bool {
        self.state & flag != 0
    }

    pub fn set(&mut self, flags: u64) {
        self.state |= flags;
    }

    pub fn clear(&mut self, flags: u64) {
        self.state &= !flags;
    }
}

#[derive(Clone)]
#[repr(C)]
pub struct Cache<const SHORTCUTS: usize> {
    /// A small direct-mapped table of lines whose usual access needs no lookup in their set. Each
    /// is the most recently used of its set, and meets a further condition that the cache's owner
    /// defines.
    shortcuts: [u64; SHORTCUTS],
    /// Each set is in the order of last use, latest first. Allocated by the first insertion.
    entries: Vec<Entry>,
    /// The index of the first set in `entries`, which is aligned to a line of the host's cache.
    origin: u32,
    ways: u32,
    index_mask: u32,
    index_bits: u32,
}

/// Moves a line to the front of its set, and returns whether it was found. It avoids branching on
/// the way, which the host could not predict.
#[inline(always)]
fn promote(set: &mut [Entry], line: u64) -> bool {
    let way = (0..set.len())
        .fold(usize::MAX, |found, way| select_unpredictable(set[way].line == line, way, found));
    let Some(&entry) = set.get(way) else { return false };
    for later in (1..set.len()).rev() {
        set[later] = set[later - usize::from(later <= way)];
    }
    set[0] = entry;
    true
}

impl<const SHORTCUTS: usize> Cache<SHORTCUTS> {
    pub fn new(lines: u64, ways: u64) -> Self {
        let (ways, sets) = (ways as u32, (lines / ways) as u32);
        Cache {
            shortcuts: [EMPTY; SHORTCUTS],
            entries: Vec::new(),
            origin: 0,
            ways,
            index_mask: sets - 1,
            index_bits: sets.ilog2(),
        }
    }

    #[inline(always)]
    pub fn set_of(&self, line: u64) -> u32 {
        (line ^ (line ^ line >> self.index_bits) >> self.index_bits) as u32 & self.index_mask
    }

    /// Returns a line's set for modification, and so removes the shortcut to its most recently used
    /// line.
    #[inline(always)]
    fn set(&mut self, line: u64) -> Option<&mut [Entry]> {
        let start = (self.set_of(line) * self.ways + self.origin) as usize;
        let set = self.entries.get_mut(start..start + self.ways as usize)?;
        let latest = set.first()?.line;
        if let Some(index) = (latest as usize).checked_rem(SHORTCUTS) {
            let shortcut = &mut self.shortcuts[index];
            *shortcut = select_unpredictable(*shortcut == latest, EMPTY, *shortcut);
        }
        Some(set)
    }

    #[inline(always)]
    pub fn prefetch_set(&self, line: u64) {
        if let Some(first) =
            self.entries.get((self.set_of(line) * self.ways + self.origin) as usize)
        {
            prefetch(first, 1);
        }
    }

    #[inline(always)]
    pub fn has_shortcut(&self, line: u64) -> bool {
        self.shortcuts[line as usize % SHORTCUTS] == line
    }

    /// The line must be the latest used of its set.
    #[inline(always)]
    pub fn add_shortcut(&mut self, line: u64) {
        self.shortcuts[line as usize % SHORTCUTS] = line;
    }

    /// Finds a line and counts that as a use.
    #[inline(always)]
    pub fn touch(&mut self, line: u64) -> Option<&mut Entry> {
        let set = self.set(line)?;
        let found = match set.as_mut_array::<USUAL_WAYS>() {
            Some(set) => promote(set, line),
            None => promote(set, line),
        };
        set.first_mut().filter(|_| found)
    }

    /// Finds a line on behalf of another cache, without counting that as a use.
    pub fn snoop(&mut self, line: u64) -> Option<&mut Entry> {
        self.set(line)?.iter_mut().find(|entry| entry.line == line)
    }

    /// Adds a line, and returns the one that it displaces.
    #[inline(always)]
    pub fn insert(&mut self, entry: Entry) -> Option<Entry> {
        if self.entries.is_empty() {
            self.allocate();
        }
        let push =
            |set: &mut [Entry]| set.iter_mut().fold(entry, |new, old| std::mem::replace(old, new));
        let set = self.set(entry.line)?;
        let last = match set.as_mut_array::<USUAL_WAYS>() {
            Some(set) => push(set),
            None => push(set),
        };
        Some(last).filter(|last| last.line != EMPTY)
    }

    #[cold]
    fn allocate(&mut self) {
        const HOST_LINE: usize = 64;
        let lines = ((self.index_mask + 1) * self.ways) as usize;
        self.entries = vec![Entry::new(EMPTY, 0, 0); lines + HOST_LINE / size_of::<Entry>()];
        let gap = self.entries.as_ptr().addr().wrapping_neg() % HOST_LINE;
        self.origin = (gap / size_of::<Entry>()) as u32;
    }

    pub fn invalidate(&mut self, line: u64) {
        if let Some(set) = self.set(line)
            && let Some(way) = set.iter().position(|entry| entry.line == line)
        {
            set[way].line = EMPTY;
            (way + 1..set.len()).for_each(|way| set.swap(way - 1, way));
        }
    }
}
