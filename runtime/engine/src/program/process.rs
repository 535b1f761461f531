//! Tells the program's own process from a child that a box has forked.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;

static OWN_ID: AtomicU32 = AtomicU32::new(0);

/// Must be called before any box runs, and before any handler is installed.
pub fn remember_own() {
    OWN_ID.store(std::process::id(), SeqCst);
}

/// A child has copies of the run's queues and handlers, but none of its threads. This is async-signal-safe.
pub fn is_forked_child() -> bool {
    std::process::id() != OWN_ID.load(SeqCst)
}
