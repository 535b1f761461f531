//! Whom to charge for cycles in which a core issues nothing.
//!
//! Such cycles normally go to the thread that issues next, when it does. That thread cannot have
//! held the core up before it existed, so they are settled before a thread starts.

use super::Machine;
use super::thread::{State, ThreadId};
use crate::Cycle;
use crate::stats::Cause;

impl Machine<'_> {
    /// Accounts for a core's cycles up to `until`, before which it cannot issue. They go to the
    /// first thread of its queue, or else to the one that stopped last.
    pub(super) fn settle(&mut self, index: usize, until: Cycle) {
        let core = &mut self.cores[index];
        if core.clock >= until {
            return;
        }
        if core.live_threads == 0 {
            core.idle += until - std::mem::replace(&mut core.clock, until);
            return;
        }
        let queued = core.ready.front().map(|next| (next.thread as ThreadId, next.cause));
        let stopped = || {
            let threads = core.slots.iter().map(|&id| (id, &self.threads[id]));
            let stopped =
                threads.filter(|(_, t)| !matches!(t.state, State::Free | State::Scheduled));
            stopped.max_by_key(|(_, thread)| thread.stopped_at).map(|(id, t)| (id, t.stopped_for))
        };
        // There is neither if the core's thread has just ended the run.
        let (id, cause) = queued.or_else(stopped).unwrap_or((core.current, Cause::Switch));
        self.stall(id, cause, until);
    }

    /// Charges a retiring thread for the time that its last stores and replies took, unless the
    /// core was waiting for a queued thread that issues before the slot's next one could.
    #[inline(always)]
    pub(super) fn settle_retirement(&mut self, id: ThreadId, has_successor: bool) {
        let thread = &self.threads[id];
        let core = &self.cores[thread.core];
        let is_later = |at| has_successor && at > self.now + self.config.refill;
        if core.clock < self.now && core.ready.front().is_none_or(|next| is_later(next.at)) {
            self.stall(id, thread.stopped_for, self.now);
        }
    }

    fn stall(&mut self, id: ThreadId, cause: Cause, until: Cycle) {
        let thread = &mut self.threads[id];
        let core = &mut self.cores[thread.core];
        let gap = until - std::mem::replace(&mut core.clock, until);
        core.stalls[cause as usize] += gap;
        self.profile.charge_gap(thread, gap, cause);
    }
}
