//! A cache of large blocks, which all threads share.
//!
//! glibc returns a freed block to the arena of the thread that allocated it. So each worker's arena
//! stays about as large as it has ever been, and together they hold far more than was in use at any
//! one time. Here any thread reuses the block, which also saves the page faults of a new one.

use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::ptr::NonNull;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard};

/// The sizes that are cached. Smaller blocks waste little in an arena, and may still be in their
/// core's cache. glibc maps each larger one separately, and unmaps it when it is freed.
pub const SIZES: RangeInclusive<usize> = 1 << 20..=32 << 20;
/// Smaller allocations are too frequent to be reported to [`note_other_allocation`].
const SMALLEST_THAT_EVICTS: usize = 32 << 10;
/// The most bytes of idle blocks.
const IDLE_BYTES: usize = 64 << 20;
/// There are so many size classes between two powers of two.
const CLASSES_PER_DOUBLING: usize = 16;

/// It is only ever tried. So no thread waits for it, nor does a forked process that inherits it locked.
static CACHE: Mutex<Cache> = Mutex::new(Cache::EMPTY);
/// Whether a block has ever been cached. Until then, fields of other sizes leave the lock alone.
static IS_USED: AtomicBool = AtomicBool::new(false);

/// The size of the blocks that serve a request within [`SIZES`].
pub fn class_size(size: usize) -> usize {
    size.next_multiple_of((1 << size.ilog2()) / CLASSES_PER_DOUBLING)
}

/// An idle block of the [`class_size`] of `size`, if there is one.
pub fn take(size: usize) -> Option<NonNull<u8>> {
    let mut evicted = Vec::new();
    CACHE.try_lock().ok()?.take(class_size(size), &mut evicted)
}

/// Notes an allocation outside [`SIZES`], for which idle blocks may have to be freed.
#[inline]
pub fn note_other_allocation(size: usize) {
    let mut evicted = Vec::new();
    if let Some(mut cache) = cache_that_counts(size) {
        cache.miss(size, &mut evicted);
    }
}

/// Notes that a block outside [`SIZES`] was freed, so that short-lived ones do not add up to an eviction.
#[inline]
pub fn note_other_release(size: usize) {
    if let Some(mut cache) = cache_that_counts(size) {
        cache.missed = cache.missed.saturating_sub(size);
    }
}

#[inline]
fn cache_that_counts(size: usize) -> Option<MutexGuard<'static, Cache>> {
    (size >= SMALLEST_THAT_EVICTS && IS_USED.load(Relaxed)).then(|| CACHE.try_lock().ok())?
}

/// Keeps a block for reuse, or else frees it.
///
/// # Safety
///
/// `start` must come from `malloc` with at least the [`class_size`] of `size`, and nothing may use
/// it afterwards.
pub unsafe fn put(start: NonNull<u8>, size: usize) {
    let (block, mut evicted) = (Block { start, size: class_size(size) }, Vec::new());
    if let Ok(mut cache) = CACHE.try_lock() {
        IS_USED.store(true, Relaxed);
        cache.put(block, &mut evicted);
    }
}

/// Frees the idle blocks, unless another thread is using the cache.
pub fn empty() {
    drop(CACHE.try_lock().map(|mut cache| std::mem::replace(&mut *cache, Cache::EMPTY)));
}

/// Owns idle memory from `malloc`.
struct Block {
    start: NonNull<u8>,
    size: usize,
}

// SAFETY: any thread may use or free memory from `malloc`.
unsafe impl Send for Block {}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: the memory comes from `malloc`, and the block owns it.
        unsafe { libc::free(self.start.as_ptr().cast()) }
    }
}

/// Its methods move the blocks that they give up to `evicted`, so that these are freed outside the lock.
struct Cache {
    /// The most recently freed is last.
    blocks: VecDeque<Block>,
    bytes: usize,
    /// By how many bytes other blocks have grown while these were idle, less those evicted for them.
    missed: usize,
}

impl Cache {
    const EMPTY: Cache = Cache { blocks: VecDeque::new(), bytes: 0, missed: 0 };

    fn take(&mut self, size: usize, evicted: &mut Vec<Block>) -> Option<NonNull<u8>> {
        let position = self.blocks.iter().rposition(|block| block.size == size);
        let Some(block) = position.and_then(|position| self.blocks.remove(position)) else {
            self.miss(size, evicted);
            return None;
        };
        self.bytes -= size;
        Some(std::mem::ManuallyDrop::new(block).start)
    }

    fn put(&mut self, block: Block, evicted: &mut Vec<Block>) {
        self.bytes += block.size;
        self.blocks.push_back(block);
        while self.bytes > IDLE_BYTES {
            self.evict_oldest(evicted);
        }
    }

    /// Evicts as many bytes as are allocated elsewhere, in whole blocks. When a program moves on to
    /// other sizes, the idle blocks thus add at most one block to its peak.
    fn miss(&mut self, size: usize, evicted: &mut Vec<Block>) {
        self.missed = (self.missed + size).min(self.bytes);
        while let Some(oldest) = self.blocks.front().filter(|oldest| oldest.size <= self.missed) {
            self.missed -= oldest.size;
            self.evict_oldest(evicted);
        }
    }

    fn evict_oldest(&mut self, evicted: &mut Vec<Block>) {
        if let Some(oldest) = self.blocks.pop_front() {
            self.bytes -= oldest.size;
            evicted.push(oldest);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::blocks::malloc;

    const MB: usize = 1 << 20;

    /// A cache that has been given blocks of so many megabytes, and their addresses.
    fn filled(megabytes: &[usize], evicted: &mut Vec<Block>) -> (Cache, Vec<NonNull<u8>>) {
        let mut cache = Cache::EMPTY;
        let starts = Vec::from_iter(megabytes.iter().map(|size| malloc(size * MB)));
        for (&start, size) in starts.iter().zip(megabytes) {
            cache.put(Block { start, size: size * MB }, evicted);
        }
        (cache, starts)
    }

    fn starts_of(blocks: &[Block]) -> Vec<NonNull<u8>> {
        blocks.iter().map(|block| block.start).collect()
    }

    #[test]
    fn a_class_holds_its_sizes_with_little_waste() {
        let sizes = Vec::from_iter(SIZES.step_by(4096).flat_map(|size| [size, size + 1]));
        assert!(sizes.iter().all(|&size| (size..=size + size / 16).contains(&class_size(size))));
        assert!(sizes.iter().map(|&size| class_size(size)).is_sorted());
    }

    #[test]
    fn the_latest_block_of_a_size_is_reused_once() {
        let mut evicted = Vec::new();
        let (mut cache, starts) = filled(&[2, 2, 3], &mut evicted);
        for start in [starts[1], starts[0]] {
            assert_eq!(cache.take(2 * MB, &mut evicted), Some(start));
            drop(Block { start, size: 2 * MB });
        }
        assert_eq!((cache.bytes, evicted.len()), (3 * MB, 0));
        assert_eq!(cache.take(2 * MB, &mut evicted), None);
    }

    #[test]
    fn a_miss_evicts_as_much_as_it_needs_from_the_oldest() {
        let mut evicted = Vec::new();
        let (mut cache, starts) = filled(&[1, 2, 4], &mut evicted);
        assert_eq!(cache.take(3 * MB, &mut evicted), None);
        assert_eq!((cache.bytes, &starts_of(&evicted)[..]), (4 * MB, &starts[..2]));
    }

    #[test]
    fn small_misses_add_up_only_while_blocks_are_idle() {
        let mut evicted = Vec::new();
        let (mut cache, starts) = filled(&[2], &mut evicted);
        for evictions in [0, 0, 0, 1, 1, 1] {
            cache.miss(MB / 2, &mut evicted);
            assert_eq!(starts_of(&evicted), starts[..evictions]);
        }
        assert_eq!((cache.bytes, cache.missed), (0, 0));
    }

    #[test]
    fn the_oldest_blocks_leave_a_full_cache() {
        let mut evicted = Vec::new();
        let (cache, starts) = filled(&[1, 1, 30, 32, 1], &mut evicted);
        assert_eq!((cache.bytes, &starts_of(&evicted)[..]), (IDLE_BYTES, &starts[..1]));
    }
}
