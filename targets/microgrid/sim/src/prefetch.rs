//! Hints to the host's cache. A chip of many cores has far more state than the host's L1 holds.

#![allow(unsafe_code)]

/// Asks for the first `lines` cache lines of a value, without waiting for them.
#[inline(always)]
pub fn prefetch<T>(value: &T, lines: usize) {
    #[cfg(target_arch = "x86_64")]
    for line in 0..lines {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        let address = std::ptr::from_ref(value).cast::<i8>().wrapping_add(64 * line);
        // SAFETY: every x86-64 processor has SSE, and a prefetch neither faults nor reads a value.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(address) };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (value, lines);
}
