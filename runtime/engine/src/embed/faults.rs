//! What becomes of a fault of one record in an embedded run.
//!
//! Initialiser boxes run before the host can call `snet_keep_going`. So their faults are held until the
//! host either does that, or uses the run in another way.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

use snet_host::RecordFault;
use snet_scheduler::Run;

#[derive(Clone, Copy, Default, PartialEq)]
enum Policy {
    #[default]
    Undecided,
    Stop,
    KeepGoing,
}

#[derive(Default)]
struct State {
    policy: Policy,
    /// The faults that wait for the policy to be decided, or for `snet_next_fault`.
    pending: VecDeque<RecordFault>,
}

#[derive(Default)]
pub struct Faults {
    state: Mutex<State>,
    /// Spares each push the lock, once the policy is no longer undecided.
    is_decided: AtomicBool,
}

impl Faults {
    /// Returns whether the run goes on after the fault, or may yet.
    pub fn add(&self, run: &Run, fault: &dyn Fn() -> RecordFault) -> bool {
        let mut state = self.state.lock().unwrap();
        if state.policy == Policy::Stop {
            drop(state);
            run.fail(|| fault().message());
            return false;
        }
        state.pending.push_back(fault());
        true
    }

    /// A fault that comes before the host has decided does not stop the run yet.
    pub fn goes_on(&self) -> bool {
        self.state.lock().unwrap().policy != Policy::Stop
    }

    /// Returns false if the run has failed already.
    pub fn keep_going(&self, run: &Run) -> bool {
        self.state.lock().unwrap().policy = Policy::KeepGoing;
        run.fault().is_none()
    }

    /// The host uses the run. Unless it has asked to keep going, a held fault now ends the run. Returns false
    /// if an earlier use has decided that.
    #[inline]
    pub fn fix_fault_policy(&self, run: &Run) -> bool {
        // ORDERING: pairs with the Release below, so that the run is seen to have failed.
        if self.is_decided.load(Acquire) {
            return false;
        }
        let mut state = self.state.lock().unwrap();
        let mut first = None;
        if state.policy == Policy::Undecided {
            state.policy = Policy::Stop;
            first = std::mem::take(&mut state.pending).pop_front();
        }
        drop(state);
        if let Some(fault) = first {
            run.fail(|| fault.message());
        }
        self.is_decided.store(true, Release);
        true
    }

    pub fn take(&self) -> Option<RecordFault> {
        let State { policy, pending } = &mut *self.state.lock().unwrap();
        pending.pop_front_if(|_| *policy == Policy::KeepGoing)
    }
}
