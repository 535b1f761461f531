//! Memory for fields: `malloc`, with a cache of small blocks and one of [`large`] blocks in front of it.
//!
//! Networks allocate fields by the batch on one thread and free them on another, which is the
//! worst case for `malloc`'s own small per-thread cache. So each thread keeps freed blocks in
//! *magazines* for each size class, and threads trade surplus full ones through a lock-free depot. That
//! costs a few atomic operations per magazine, and nothing is ever written to an idle block.
//!
//! Both levels are bounded, and a thread that ends empties its magazines, the depot and the cache
//! of large blocks.

mod large;

use std::alloc::{Layout, handle_alloc_error};
use std::cell::Cell;
use std::mem::MaybeUninit;
use std::ptr::{self, NonNull};

use crossbeam_queue::SegQueue;

use crate::{checkers, count_forks, forks, prefetch, supervisor};

const CLASSES: usize = 16;
const MAGAZINE_BLOCKS: usize = 256;
/// The most bytes of idle blocks that the depot keeps for each class.
const DEPOT_BYTES: usize = 4 << 20;
/// The most bytes of spare blocks that a thread keeps for each class. A worker that makes and frees
/// a whole batch of fields thus gets its own blocks back, which are still in its cache.
const SPARE_BYTES: usize = 96 << 10;
/// How many allocations ahead a block is fetched into the cache.
const LOOK_AHEAD: usize = 8;

/// Classes end at 24, 40, 56, ... bytes, the sizes that glibc's chunks hold with no waste.
const fn class_size(class: usize) -> usize {
    24 + 16 * class
}

const fn class_of(size: usize) -> usize {
    size.saturating_sub(9) / 16
}

/// Idle blocks of one class. The first `count` are initialised and owned by the magazine.
struct Magazine {
    count: usize,
    /// The next magazine in the stack of spares.
    below: Option<Box<Magazine>>,
    /// The number of magazines below this one.
    depth: usize,
    blocks: [MaybeUninit<NonNull<u8>>; MAGAZINE_BLOCKS],
}

// SAFETY: idle blocks are plain memory from `malloc`.
unsafe impl Send for Magazine {}

impl Magazine {
    #[inline]
    fn pop(&mut self) -> Option<NonNull<u8>> {
        let block = self.blocks.get(self.count.wrapping_sub(1))?;
        self.count -= 1;
        if let Some(soon) = self.blocks.get(self.count.wrapping_sub(LOOK_AHEAD)) {
            // SAFETY: it is among the first `count`.
            prefetch(unsafe { soon.assume_init() }.as_ptr());
        }
        // SAFETY: it was among the first `count`.
        Some(unsafe { block.assume_init() })
    }

    /// Takes the block if there is room.
    #[inline]
    fn push(&mut self, block: NonNull<u8>) -> bool {
        let Some(place) = self.blocks.get_mut(self.count) else { return false };
        place.write(block);
        self.count += 1;
        true
    }
}

impl Drop for Magazine {
    fn drop(&mut self) {
        while let Some(block) = self.pop() {
            // SAFETY: every block comes from `malloc`, and the magazine owned this one.
            unsafe { libc::free(block.as_ptr().cast()) }
        }
    }
}

/// A thread's place for one magazine. It has no destructor, so that reaching it takes no check.
struct Holder(Cell<*mut Magazine>);

impl Holder {
    fn replace(&self, new: Option<Box<Magazine>>) -> Option<Box<Magazine>> {
        let old = self.0.replace(new.map_or(ptr::null_mut(), Box::into_raw));
        // SAFETY: only this function stores here, always from `Box::into_raw`.
        (!old.is_null()).then(|| unsafe { Box::from_raw(old) })
    }

    #[inline]
    fn pop(&self) -> Option<NonNull<u8>> {
        // SAFETY: the holder owns the magazine, and no other reference outlives its statement.
        unsafe { self.0.get().as_mut() }?.pop()
    }

    #[inline]
    fn push(&self, block: NonNull<u8>) -> bool {
        // SAFETY: as in `pop`.
        unsafe { self.0.get().as_mut() }.is_some_and(|magazine| magazine.push(block))
    }
}

/// A thread's cache for one class: the magazine in use, and a stack of full spares. With the
/// spares, a thread that allocates and frees around a magazine's boundary need not go to the depot
/// each time.
struct Bin {
    loaded: Holder,
    spare: Holder,
}

impl Bin {
    fn pop_spare(&self) -> Option<Box<Magazine>> {
        let mut top = self.spare.replace(None)?;
        self.spare.replace(top.below.take());
        Some(top)
    }

    /// Keeps a full magazine as a spare, or returns it if the thread has enough spares.
    fn push_spare(&self, mut full: Box<Magazine>, class: usize) -> Option<Box<Magazine>> {
        let below = self.spare.replace(None);
        full.depth = below.as_ref().map_or(0, |it| it.depth + 1);
        if full.depth * MAGAZINE_BLOCKS * class_size(class) >= SPARE_BYTES {
            self.spare.replace(below);
            return Some(full);
        }
        full.below = below;
        self.spare.replace(Some(full))
    }
}

/// Full magazines, by class.
static DEPOTS: [SegQueue<Box<Magazine>>; CLASSES] = [const { SegQueue::new() }; CLASSES];

/// The depot of a class. A forked process gets none, since a thread of its parent may have been in
/// the middle of changing it.
fn depot(class: usize) -> Option<&'static SegQueue<Box<Magazine>>> {
    count_forks();
    (forks() == 0).then(|| &DEPOTS[class])
}

/// Frees the cached blocks when its thread ends.
struct Sweeper;

impl Drop for Sweeper {
    fn drop(&mut self) {
        empty_caches();
    }
}

/// Frees the blocks in this thread's magazines, in the depot and in the cache of large blocks.
pub(crate) fn empty_caches() {
    large::empty();
    BINS.with(|bins| {
        for (class, bin) in bins.iter().enumerate() {
            bin.loaded.replace(None);
            bin.spare.replace(None);
            while depot(class).and_then(SegQueue::pop).is_some() {}
        }
    });
}

thread_local! {
    static BINS: [Bin; CLASSES] = const {
        const NONE: *mut Magazine = ptr::null_mut();
        [const { Bin { loaded: Holder(Cell::new(NONE)), spare: Holder(Cell::new(NONE)) } }; CLASSES]
    };
    static SWEEPER: Sweeper = const { Sweeper };
}

/// Whether this thread may cache blocks. It may not once its [`Sweeper`] has run. Nor may it
/// under a memory checker or a supervisor, from which they would hide a box's use of a freed field.
fn may_cache() -> bool {
    !checkers::is_present() && !supervisor::is_supervised() && SWEEPER.try_with(|_| ()).is_ok()
}

/// `malloc`, for callers that cannot go on without the memory.
pub(crate) fn malloc(size: usize) -> NonNull<u8> {
    // SAFETY: `malloc` takes any size.
    NonNull::new(unsafe { libc::malloc(size.max(1)) }.cast()).unwrap_or_else(|| {
        crate::report_out_of_memory(size);
        handle_alloc_error(Layout::array::<u8>(size).expect("the size is beyond all memory"))
    })
}

/// An uninitialised block of at least `size` bytes, aligned to 16.
#[inline]
pub(crate) fn allocate(size: usize) -> NonNull<u8> {
    BINS.with(|bins| bins.get(class_of(size))?.loaded.pop()).unwrap_or_else(|| reload(size))
}

#[inline(never)]
fn reload(size: usize) -> NonNull<u8> {
    if let Some(block) = supervisor::current().and_then(|it| (it.allocate)(size)) {
        return block;
    }
    let class = class_of(size);
    if large::SIZES.contains(&size) && !checkers::is_present() {
        return large::take(size).unwrap_or_else(|| malloc(large::class_size(size)));
    }
    if class >= CLASSES || checkers::is_present() {
        large::note_other_allocation(size);
        return malloc(size);
    }
    let cached = BINS.with(|bins| {
        let bin = may_cache().then_some(&bins[class])?;
        let full = bin.pop_spare().or_else(|| depot(class)?.pop())?;
        bin.loaded.replace(Some(full));
        bin.loaded.pop()
    });
    cached.unwrap_or_else(|| malloc(class_size(class)))
}

/// # Safety
///
/// `block` must come from `allocate` with at least this size, and nothing may use it afterwards.
#[inline]
pub(crate) unsafe fn release(block: NonNull<u8>, size: usize) {
    if !BINS.with(|bins| bins.get(class_of(size)).is_some_and(|bin| bin.loaded.push(block))) {
        // SAFETY: the caller's promise.
        unsafe { unload(block, size) }
    }
}

/// # Safety
///
/// As for [`release`].
#[inline(never)]
unsafe fn unload(block: NonNull<u8>, size: usize) {
    if supervisor::current().is_some_and(|it| (it.release)(block)) {
        return;
    }
    if large::SIZES.contains(&size) && may_cache() {
        // SAFETY: without a checker or a supervisor, `reload` has rounded the block up to its class.
        // The caller may give a smaller size than it allocated, and that never has a larger class.
        return unsafe { large::put(block, size) };
    }
    let class = class_of(size);
    if class >= CLASSES || !may_cache() {
        large::note_other_release(size);
        // SAFETY: every block comes from `malloc`, and the caller gives this one up.
        return unsafe { libc::free(block.as_ptr().cast()) };
    }
    let mut fresh = Box::new(Magazine {
        count: 0,
        below: None,
        depth: 0,
        blocks: [MaybeUninit::uninit(); MAGAZINE_BLOCKS],
    });
    fresh.push(block);
    BINS.with(|bins| {
        let bin = &bins[class];
        if let Some(surplus) =
            bin.loaded.replace(Some(fresh)).and_then(|full| bin.push_spare(full, class))
            && let Some(depot) = depot(class)
            && depot.len() * MAGAZINE_BLOCKS * class_size(class) < DEPOT_BYTES
        {
            depot.push(surplus);
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_size_gets_the_smallest_class_that_holds_it() {
        for size in 0..1000 {
            assert_eq!(Some(class_of(size)), (0..).find(|&class| class_size(class) >= size));
        }
    }
}
