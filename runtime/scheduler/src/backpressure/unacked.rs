//! Holds back a box that emits faster than its records are taken.

use crate::sync::AtomicU32;
use crate::sync::Ordering::{AcqRel, Acquire};

const BLOCKED: u32 = 1 << 31;

/// The output batches of a running call that downstream has not accepted.
#[derive(Default)]
pub struct UnackedFlushes(AtomicU32);

impl UnackedFlushes {
    /// With this many, the call blocks.
    pub const LIMIT: u32 = 2;

    pub fn count(&self) -> u32 {
        self.0.load(Acquire) & !BLOCKED
    }

    pub fn add(&self) {
        self.0.fetch_add(1, AcqRel);
    }

    /// Marks the call as blocked if it is at the limit. If this returns true, the call must wait
    /// until an acknowledgement resumes it.
    pub fn try_block(&self) -> bool {
        let block = |count| (count >= Self::LIMIT).then_some(count | BLOCKED);
        self.0.fetch_update(AcqRel, Acquire, block).is_ok()
    }

    /// Takes off acknowledged flushes. Returns true if the call was blocked, and the caller must
    /// then resume it.
    pub fn acknowledge(&self, flushes: u32) -> bool {
        let acknowledge = |state: u32| Some((state & !BLOCKED) - flushes);
        self.0.fetch_update(AcqRel, Acquire, acknowledge).is_ok_and(|state| state & BLOCKED != 0)
    }
}
