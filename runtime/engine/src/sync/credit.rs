//! Holds back a box that emits faster than its records are taken.

use super::atomic::AtomicU32;
use super::atomic::Ordering::{AcqRel, Acquire};

/// A call waits once it owes this much.
pub const LIMIT: u32 = 2;
const PARKED: u32 = 1 << 31;

/// How many of a running call's flushes have not found room yet.
#[derive(Default)]
pub struct Credit(AtomicU32);

impl Credit {
    pub fn owed(&self) -> u32 {
        self.0.load(Acquire) & !PARKED
    }

    pub fn borrow(&self) {
        self.0.fetch_add(1, AcqRel);
    }

    /// If true, the caller must wait until a repayment resumes it.
    pub fn park(&self) -> bool {
        self.0
            .fetch_update(AcqRel, Acquire, |owed| (owed >= LIMIT).then_some(owed | PARKED))
            .is_ok()
    }

    /// If true, the caller must resume the call.
    pub fn repay(&self, flushes: u32) -> bool {
        let repay = |state: u32| Some((state & !PARKED) - flushes);
        self.0.fetch_update(AcqRel, Acquire, repay).is_ok_and(|state| state & PARKED != 0)
    }
}
