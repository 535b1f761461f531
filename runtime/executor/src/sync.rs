//! The primitives that the protocols are built from, and an asymmetric fence.
//!
//! A [`light_fence`] on one thread and a [`heavy_fence`] on another order memory as two sequentially
//! consistent fences would. With `membarrier` the light one costs nothing. Where the kernel refuses
//! that call, both are ordinary fences.

use std::sync::OnceLock;
pub use std::sync::atomic::*;
pub use std::sync::{Condvar, Mutex};
use std::time::Duration;

static HAS_MEMBARRIER: OnceLock<bool> = OnceLock::new();

/// Whether light fences are free. The first call is quick only while the process has one thread.
#[inline]
pub fn has_asymmetric_fences() -> bool {
    *HAS_MEMBARRIER.get_or_init(|| {
        membarrier(libc::MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED)
            && membarrier(libc::MEMBARRIER_CMD_PRIVATE_EXPEDITED)
    })
}

/// The half of a fence for the side that runs often.
#[inline]
pub fn light_fence() {
    if has_asymmetric_fences() { compiler_fence(Ordering::SeqCst) } else { fence(Ordering::SeqCst) }
}

/// The half of a fence for the side that runs rarely.
pub fn heavy_fence() {
    if has_asymmetric_fences() {
        assert!(membarrier(libc::MEMBARRIER_CMD_PRIVATE_EXPEDITED), "`membarrier` worked before");
    } else {
        fence(Ordering::SeqCst);
    }
}

fn membarrier(command: libc::c_int) -> bool {
    // SAFETY: the call takes no pointers.
    unsafe { libc::syscall(libc::SYS_membarrier, command, 0, 0) == 0 }
}

/// Lets other threads run after the `attempt`-th failure to get something that they hold. Long waits
/// end up sleeping, for up to 16 ms at a time.
pub fn back_off(attempt: u32) {
    match attempt.checked_sub(100) {
        None => std::thread::yield_now(),
        Some(sleeps) => std::thread::sleep(Duration::from_micros(16 << (sleeps / 4).min(10))),
    }
}
