//! Lets a checker place fields in memory of its own, and learn of their end.
//!
//! It is asked only where the caches of blocks have failed, and it turns them off. So the usual ways
//! to make and free a field have no test for it.

use std::ptr::NonNull;
use std::sync::OnceLock;

pub struct Supervisor {
    /// May give a block of this size, aligned to 16.
    pub allocate: fn(usize) -> Option<NonNull<u8>>,
    /// Gets each block whose last reference has gone, and tells whether it is one of its own.
    pub release: fn(NonNull<u8>) -> bool,
}

static SUPERVISOR: OnceLock<Supervisor> = OnceLock::new();

/// Lasts for the rest of the process, and only the first call counts. Another thread that has freed
/// fields before may go on caching blocks.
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
