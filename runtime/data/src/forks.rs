//! Tells a forked process from its parent, whose threads it lacks.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};

static IS_COUNTING: AtomicBool = AtomicBool::new(false);
static FORKS: AtomicU32 = AtomicU32::new(0);

/// Makes [`forks`] count from now on.
pub fn count_forks() {
    extern "C" fn in_child() {
        FORKS.fetch_add(1, Relaxed);
    }
    if !IS_COUNTING.load(Relaxed) && !IS_COUNTING.swap(true, Relaxed) {
        // SAFETY: the handler only changes an atomic. The C library forgets it if this code is unloaded.
        unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
    }
}

/// How many forks lie between this process and the one that began to count.
#[inline]
pub fn forks() -> u32 {
    FORKS.load(Relaxed)
}
