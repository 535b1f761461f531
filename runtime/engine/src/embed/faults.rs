//! What becomes of a fault of one record in an embedded run.
//!
//! Such a fault ends the run, unless the host has called `snet_keep_going`. Initialiser boxes may
//! run, and fail, before the host has had the chance. So the policy starts undecided, and faults
//! are held until the host either calls that function or uses the run in another way. A network
//! with folds starts its initialisers only after that.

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
    /// Set once [`Faults::fix_fault_policy`] has run, so that later pushes and pulls need not take
    /// the lock.
    is_decided: AtomicBool,
}

impl Faults {
    /// Fails the run if the policy is to stop, and otherwise keeps the fault. Returns false if it
    /// has failed the run.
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

    /// Whether a fault would leave the run going. That is so while the policy is undecided, too.
    pub fn goes_on(&self) -> bool {
        self.state.lock().unwrap().policy != Policy::Stop
    }

    /// Sets the policy to keep going. Returns false if the run has failed already.
    pub fn keep_going(&self, run: &Run) -> bool {
        self.state.lock().unwrap().policy = Policy::KeepGoing;
        run.fault().is_none()
    }

    /// Called whenever the host uses the run. An undecided policy becomes that to stop, and the
    /// first held fault then ends the run. Returns false if an earlier call has completed.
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

    /// The oldest fault that the host has not taken. `None` unless the policy is to keep going.
    pub fn take(&self) -> Option<RecordFault> {
        let State { policy, pending } = &mut *self.state.lock().unwrap();
        pending.pop_front_if(|_| *policy == Policy::KeepGoing)
    }
}
