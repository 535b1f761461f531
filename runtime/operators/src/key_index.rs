//! A hash index from keys to the numbers of cells that lie elsewhere.
//!
//! It is small enough to stay in the cache for longer than the cells do. Its hash depends on a secret that
//! each process draws, so no input can be prepared whose keys collide.

use std::hint::select_unpredictable;
use std::sync::LazyLock;

use snet_data::prefetch_far;
use snet_record::draw_hash_secret;

use crate::zeroed::Zeroed;

/// A table with fewer cells than this stays in the cache without prefetching.
pub(crate) const CACHED_CELLS: usize = 1024;

#[derive(Clone, Copy)]
#[repr(C)]
struct Entry {
    tag: u32,
    /// One more than the cell's number, or 0 if the entry is unused.
    place: u32,
}

/// Open addressing with linear probing. Nothing is ever removed.
pub(crate) struct KeyIndex {
    entries: Zeroed,
    /// The number of entries, a power of two, less one.
    mask: usize,
    pub hasher: Hasher,
}

#[derive(Clone, Copy)]
pub(crate) struct Hasher([u64; 2]);

impl Hasher {
    /// Continues a hash, which starts as 0, with a word of a key. Folding the halves of a wide product keeps
    /// any stride of keys from forming clusters.
    #[inline(always)]
    pub fn add(self, hash: u64, word: u64) -> u64 {
        let product = u128::from(word ^ self.0[0]) * u128::from(hash ^ self.0[1]);
        ((product >> 64) as u64 ^ product as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }
}

impl KeyIndex {
    pub fn new(entries: usize) -> KeyIndex {
        static SECRET: LazyLock<[u64; 2]> =
            LazyLock::new(|| draw_hash_secret().map(|word| word | 1));
        assert!(
            entries >= 2 && entries.is_power_of_two() && entries <= 1 << 32,
            "a table has under 2^31 keys"
        );
        KeyIndex {
            entries: Zeroed::new(entries * size_of::<Entry>()),
            mask: entries - 1,
            hasher: Hasher(*SECRET),
        }
    }

    pub fn entries(&self) -> usize {
        self.mask + 1
    }

    /// Where the search begins. It is even, so that the first two entries share a cache line.
    #[inline(always)]
    fn home(&self, hash: u64) -> usize {
        (hash >> 32) as usize & self.mask & !1
    }

    #[inline(always)]
    fn at(&self, position: usize) -> *mut Entry {
        self.entries.start::<Entry>().wrapping_add(position)
    }

    #[inline(always)]
    pub fn prefetch(&self, hash: u64) {
        prefetch_far(self.at(self.home(hash)));
    }

    /// The fast path of a lookup, which reads only the key's first two entries. Returns one more
    /// than the number of a cell with this tag, or 0 if a [search](Self::search) is needed. If both
    /// entries have the tag, the result means nothing. It has no branch, because one between the
    /// two entries would often be mispredicted.
    #[inline(always)]
    pub fn probe_first_two(&self, hash: u64, key: u32) -> u32 {
        // SAFETY: the entries are initialised, and there is an even number of them.
        let [first, second] = unsafe { *self.at(self.home(hash)).cast::<[Entry; 2]>() };
        let place_in = |entry: Entry| select_unpredictable(entry.tag == key, entry.place, 0);
        place_in(first) | place_in(second)
    }

    /// The number of a cell with this tag that passes the test. If there is none, enters and returns `fresh`.
    /// Some entry must be unused.
    #[inline]
    pub fn search(
        &mut self,
        hash: u64,
        tag: u32,
        fresh: usize,
        is_same: impl Fn(usize) -> bool,
    ) -> usize {
        let mut position = self.home(hash);
        loop {
            // SAFETY: the entries are initialised, and nothing else refers to them.
            let entry = unsafe { &mut *self.at(position) };
            if entry.place == 0 {
                *entry = Entry { tag, place: fresh as u32 + 1 };
                return fresh;
            }
            if entry.tag == tag && is_same(entry.place as usize - 1) {
                return entry.place as usize - 1;
            }
            position = (position + 1) & self.mask;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::KeyIndex;

    #[test]
    fn keys_of_any_stride_are_spread() {
        for shift in 0..50 {
            let mut index = KeyIndex::new(1 << 15);
            let probes = std::cell::Cell::new(0);
            for number in 0..1 << 14 {
                let hash = index.hasher.add(0, (number as u64) << shift);
                index.search(hash, 0, number, |_| probes.replace(probes.get() + 1) == usize::MAX);
            }
            assert!(probes.get() < 4 << 14, "{} probes for a stride of 2^{shift}", probes.get());
        }
    }
}
