//! Lets a checker place fields in memory of its own, and learn of their end.
//!
//! The allocator consults it only after a miss in the caches of blocks, and installing it turns
//! those caches off. So the fast paths that make and free a field need no test for it.

use std::ptr::NonNull;
use std::sync::OnceLock;

pub struct Supervisor {
    /// May give a block of this size, aligned to 16.
    pub allocate: fn(usize) -> Option<NonNull<u8>>,
    /// Gets each block whose last reference has gone, and tells whether it is one of its own.
    pub release: fn(NonNull<u8>) -> bool,
}

static SUPERVISOR: OnceLock<Supervisor> = OnceLock::new();

/// Installs the supervisor for the rest of the process. Only the first call counts. Another thread
/// that has freed fields before may go on caching blocks.
///
/// # Safety
///
/// The supervisor's blocks must come from the C library's allocator, and stay valid until released.
pub unsafe fn supervise(supervisor: Supervisor) {
    _ = SUPERVISOR.set(supervisor);
    crate::blocks::empty_caches();
}

#[inline]
pub(crate) fn current() -> Option<&'static Supervisor> {
    SUPERVISOR.get()
}

#[inline]
pub fn is_supervised() -> bool {
    current().is_some()
}
