//! Lets the stations of a box with static data take turns, first come first served.

use crossbeam_queue::SegQueue;

use super::atomic::AtomicUsize;
use super::atomic::Ordering::AcqRel;

#[derive(Default)]
pub struct Turnstile {
    waiting: SegQueue<u32>,
    /// Those that wait, and the one inside. A station is queued before it is counted.
    count: AtomicUsize,
}

impl Turnstile {
    /// Joins the queue. Returns the station that the caller must let in, if any.
    pub fn enter(&self, station: u32) -> Option<u32> {
        self.waiting.push(station);
        (self.count.fetch_add(1, AcqRel) == 0).then(|| self.waiting.pop()).flatten()
    }

    /// Returns the station that the caller must let in next, if any.
    pub fn leave(&self) -> Option<u32> {
        (self.count.fetch_sub(1, AcqRel) > 1).then(|| self.waiting.pop()).flatten()
    }
}
