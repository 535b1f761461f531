//! Counts the workers that search for tasks and the slots that are vacant, so that no task waits
//! while a slot is vacant and nobody searches.
//!
//! Whoever queues a task then calls [`IdleState::wake_one`]. Whoever stops searching then checks the
//! queues once more, and wakes a worker if they are not empty. Without fences, the first could miss
//! that the search has ended while the second misses the task. Both sides pass a sequentially
//! consistent fence between their write and their read, so at least one sees the other.

use crate::sync::Ordering::{AcqRel, Acquire, SeqCst};
use crate::sync::{AtomicU64, fence};

const SEARCHER: u64 = 1 << 32;

pub struct IdleState {
    /// Searchers in the high half, vacant slots in the low.
    state: AtomicU64,
    slots: u64,
}

impl IdleState {
    pub fn new(slots: usize) -> IdleState {
        IdleState { state: AtomicU64::new(slots as u64), slots: slots as u64 }
    }

    /// If true, the caller must give a vacant slot to a thread, which counts as searching.
    /// `reserved` slots stay vacant, so whoever lowers that number must call this afterwards.
    pub fn wake_one(&self, reserved: u64) -> bool {
        fence(SeqCst);
        let fill = |state| (reserved + 1..SEARCHER).contains(&state).then(|| state - 1 + SEARCHER);
        self.state.fetch_update(AcqRel, Acquire, fill).is_ok()
    }

    /// Returns how many others are searching.
    pub fn start_search(&self) -> u64 {
        self.state.fetch_add(SEARCHER, AcqRel) / SEARCHER
    }

    /// Notes that a searcher has found a task.
    pub fn end_search(&self) {
        self.state.fetch_sub(SEARCHER, AcqRel);
        fence(SeqCst);
    }

    /// Notes that a searcher has given up its slot.
    pub fn vacate(&self) {
        self.state.fetch_sub(SEARCHER - 1, AcqRel);
        fence(SeqCst);
    }

    pub fn vacant(&self) -> u64 {
        self.state.load(Acquire) % SEARCHER
    }

    pub fn all_vacant(&self) -> bool {
        fence(SeqCst);
        self.state.load(Acquire) == self.slots
    }
}
