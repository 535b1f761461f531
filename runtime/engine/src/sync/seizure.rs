//! Taking a frame from its owner while the owner runs a box's own code.
//!
//! The owner's side costs two plain stores and a load for each call and each output: it sets `busy`
//! before it touches the frame and then checks `request`. The other side sets a request, passes a
//! heavy fence and then checks `busy`, so at least one of them sees the other.

use super::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use super::atomic::{AtomicU32, yield_now};

/// The job has run for long, and should hand on what it has.
pub const NUDGED: u32 = 2;
/// Another thread is working on the frame.
const SEIZED: u32 = 4;
/// Another thread has emptied the frame, and wants to hear of the next output.
const WATCHED: u32 = 8;

/// The two words of a frame that take part.
#[derive(Clone, Copy)]
pub struct Seizure<'a> {
    pub busy: &'a AtomicU32,
    pub request: &'a AtomicU32,
}

impl Seizure<'_> {
    /// The first step. A heavy fence must follow before [`Seizure::try_seize`].
    pub fn nudge(self) {
        self.request.fetch_or(NUDGED, Relaxed);
    }

    /// Runs `work` with the frame to itself, unless the owner will see to the nudge or already has.
    /// Only one thread may nudge and seize.
    pub fn try_seize(self, work: impl FnOnce()) -> bool {
        let seize = |request| (request & NUDGED != 0).then_some(request ^ NUDGED | SEIZED);
        // ORDERING: the owner's writes to the frame precede its clearing of `busy`.
        let seized = self.busy.load(Acquire) == 0
            && self.request.fetch_update(AcqRel, Relaxed, seize).is_ok();
        if seized {
            work();
            let watch = |request| Some(request ^ SEIZED | WATCHED);
            _ = self.request.fetch_update(AcqRel, Relaxed, watch);
        }
        seized
    }

    /// The owner, who is busy, waits for the frame and takes the requests.
    pub fn attend(self) -> u32 {
        loop {
            let clear = |request| (request & SEIZED == 0).then_some(0);
            match self.request.fetch_update(AcqRel, Relaxed, clear) {
                Ok(request) => return request,
                Err(_) => yield_now(),
            }
        }
    }
}
