//! The protocols between threads.
//!
//! The lock-free ones take their atomics from this module, so that `tests/interleavings.rs` can
//! compile the same source against loom and try every interleaving.

pub mod credit;
pub mod gate;
pub mod mailbox;
pub mod roster;
pub mod seizure;
pub mod turnstile;

mod atomic {
    pub use std::sync::atomic::*;
    pub use std::thread::yield_now;

    /// Half of a full fence, for the side that runs often. It needs [`heavy_fence`] opposite.
    #[inline]
    pub fn light_fence() {
        compiler_fence(Ordering::SeqCst);
    }

    /// Makes every running thread of the process pass a full fence.
    pub fn heavy_fence() {
        super::membarrier(libc::MEMBARRIER_CMD_PRIVATE_EXPEDITED).expect("the process registered");
    }
}

pub use atomic::{heavy_fence, light_fence};

/// Must precede the first [`heavy_fence`]. It is quick only while the process has one thread.
pub fn allow_heavy_fences() -> std::io::Result<()> {
    membarrier(libc::MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED)
}

fn membarrier(command: libc::c_int) -> std::io::Result<()> {
    // SAFETY: the call takes no pointers.
    let status = unsafe { libc::syscall(libc::SYS_membarrier, command, 0, 0) };
    if status == 0 { Ok(()) } else { Err(std::io::Error::last_os_error()) }
}
