//! What the executor's `sync` module offers, made of loom's primitives.

pub use loom::sync::atomic::*;
#[allow(unused_imports, reason = "not every crate that includes this file uses locks")]
pub use loom::sync::{Condvar, Mutex};

/// A flag whose stores are swaps of the same ordering.
///
/// Loom orders the writes to one location only partially. It lets a swap count as later than a store
/// that followed the value which the swap replaced, although the memory model forbids that. If every
/// write is a swap, their order is total, and loads can still be stale.
#[derive(Default)]
pub struct AtomicBool(loom::sync::atomic::AtomicBool);

impl AtomicBool {
    pub fn load(&self, order: Ordering) -> bool {
        self.0.load(order)
    }

    pub fn store(&self, value: bool, order: Ordering) {
        self.0.swap(value, order);
    }

    pub fn swap(&self, value: bool, order: Ordering) -> bool {
        self.0.swap(value, order)
    }
}

pub fn light_fence() {
    fence(Ordering::SeqCst);
}

pub fn heavy_fence() {
    fence(Ordering::SeqCst);
}

pub fn back_off(_attempt: u32) {
    loom::thread::yield_now();
}
