//! What a host can see of a running chip. Looking changes nothing, and takes no simulated time.

use crate::machine::Thread;
use crate::memory::Memory;

/// The cycles that the threads of one slot have used since reset.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Spent {
    /// Counted as [`FunctionStats::cycles`](crate::FunctionStats::cycles) are.
    pub working: u64,
    /// In `mg_idle`. A sleep counts in full when it begins.
    pub asleep: u64,
}

/// A call of `mg_mark`, or of a watched function.
#[derive(Clone, Copy, Debug)]
pub struct Mark {
    pub what: i64,
    pub count: u64,
    pub cycle: u64,
    pub core: usize,
    /// The caller's thread slot. Slots are numbered across the chip in the order of their first
    /// use.
    pub slot: usize,
    pub spent: Spent,
}

/// A read-only view of the chip at one cycle.
pub struct Probe<'a> {
    pub cycle: u64,
    pub(crate) memory: &'a Memory,
    pub(crate) threads: &'a [Thread<'a>],
}

impl<'a> Probe<'a> {
    /// The mapped bytes from an address on; none if it is not mapped.
    pub fn memory(&self, address: u64) -> &'a [u8] {
        self.memory.onward(address)
    }

    /// The cycles that a [slot](Mark::slot) has used so far.
    pub fn spent(&self, slot: usize) -> Spent {
        self.threads[slot].spent()
    }
}
