//! Counts the workers that look for tasks and the seats that are vacant, so that a task never waits
//! while a seat is vacant and nobody looks.
//!
//! Whoever queues a task then calls [`Roster::call_up`]. Whoever stops looking then checks the queues
//! once more, and calls up a worker if they are not empty. The fences make one see the other.

use super::atomic::Ordering::{AcqRel, Acquire, SeqCst};
use super::atomic::{AtomicU64, fence};

const SEARCHER: u64 = 1 << 32;

pub struct Roster {
    /// Searchers in the high half, vacant seats in the low.
    state: AtomicU64,
    seats: u64,
}

impl Roster {
    pub fn new(seats: usize) -> Roster {
        Roster { state: AtomicU64::new(seats as u64), seats: seats as u64 }
    }

    /// If true, the caller must fill a vacant seat with a worker, who counts as searching. `reserved`
    /// seats stay vacant, so whoever lowers that number must call up afterwards.
    pub fn call_up(&self, reserved: u64) -> bool {
        fence(SeqCst);
        let fill = |state| (reserved + 1..SEARCHER).contains(&state).then(|| state - 1 + SEARCHER);
        self.state.fetch_update(AcqRel, Acquire, fill).is_ok()
    }

    /// Returns how many others are searching.
    pub fn start_search(&self) -> u64 {
        self.state.fetch_add(SEARCHER, AcqRel) / SEARCHER
    }

    /// A searcher has found a task.
    pub fn end_search(&self) {
        self.state.fetch_sub(SEARCHER, AcqRel);
        fence(SeqCst);
    }

    /// A searcher has given up its seat.
    pub fn vacate(&self) {
        self.state.fetch_sub(SEARCHER - 1, AcqRel);
        fence(SeqCst);
    }

    /// Whether fewer seats than this are vacant.
    pub fn is_short_of(&self, reserved: u64) -> bool {
        self.state.load(Acquire) % SEARCHER < reserved
    }

    pub fn all_vacant(&self) -> bool {
        fence(SeqCst);
        self.state.load(Acquire) == self.seats
    }
}
