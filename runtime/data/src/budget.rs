//! Tells the scheduler when a thread has allocated enough to be held back.

use std::cell::Cell;
use std::ptr;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// The bit that is set in a watched flag once the budget is used up.
pub const OVER_BUDGET: u32 = 1;

thread_local! {
    static LEFT: Cell<isize> = const { Cell::new(isize::MAX) };
    static FLAG: Cell<*const AtomicU32> = const { Cell::new(ptr::null()) };
}

/// Gives this thread a budget of `bytes`. Each field that the thread allocates subtracts its
/// [`footprint`](crate::Data::footprint), and each that leaves zero or less sets [`OVER_BUDGET`]
/// in `flag`. A null `flag` ends the watch.
///
/// # Safety
///
/// `flag` must be null, or stay valid until this thread calls the function again or ends.
#[inline]
pub unsafe fn watch_allocations(flag: *const AtomicU32, bytes: isize) {
    FLAG.set(flag);
    LEFT.set(bytes);
}

/// What is left of this thread's budget; negative if it is overdrawn.
#[inline]
pub fn allocation_budget() -> isize {
    LEFT.get()
}

/// Subtracts from this thread's budget, as allocating a field does.
#[inline]
pub fn charge(bytes: usize) {
    let left = LEFT.get().saturating_sub_unsigned(bytes);
    LEFT.set(left);
    if left <= 0 {
        // SAFETY: the caller of `watch_allocations` keeps the flag alive.
        if let Some(flag) = unsafe { FLAG.get().as_ref() } {
            // ORDERING: the bit publishes nothing, and it is this thread that acts on it.
            flag.fetch_or(OVER_BUDGET, Relaxed);
        }
    }
}
