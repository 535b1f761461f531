//! The box call that is under way, as the runtime sees it when the box calls back.

use std::slice;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use snet_abi::{BoxPlan, Frame, Plan};
use snet_executor::sync::back_off;
use snet_host::{RecordFault, Subject, fault};
use snet_record::Record;

use crate::WorkerShared;

/// Proof that the calling thread holds the preemption lock during a box call.
pub(crate) struct RunningCall<'a> {
    shared: &'a WorkerShared,
}

impl<'a> RunningCall<'a> {
    /// Takes the lock for the worker's thread or for a guest, and serves pending requests.
    ///
    /// # Safety
    ///
    /// `frame` must be the handle of a box call that is under way and does not hold the lock.
    #[inline]
    pub unsafe fn enter(frame: *mut Frame) -> RunningCall<'a> {
        // SAFETY: the caller's promise.
        let shared = unsafe { WorkerShared::of(frame) };
        let requests = if shared.is_on_own_thread() {
            shared.preemption().enter()
        } else {
            // A wrong handle also comes this way, and would wait for ever for its lock.
            shared.mark.check();
            // ORDERING: pairs with the Release in `leave`.
            (0..).take_while(|_| shared.has_guest.swap(true, Acquire)).for_each(back_off);
            shared.preemption().enter_as_guest()
        };
        if requests != 0 {
            // SAFETY: this thread now holds the lock.
            unsafe { shared.callbacks() }.attend(requests);
        }
        RunningCall { shared }
    }

    /// # Safety
    ///
    /// `frame` must be the handle of a box call, whose lock the calling thread holds.
    #[inline]
    pub unsafe fn entered(frame: *mut Frame) -> RunningCall<'a> {
        // SAFETY: the caller's promise.
        RunningCall { shared: unsafe { WorkerShared::of(frame) } }
    }

    /// Gives up the lock.
    #[inline]
    pub fn leave(self) {
        if self.shared.is_on_own_thread() {
            return self.shared.preemption().leave();
        }
        debug_assert!(self.shared.has_guest.load(Relaxed));
        self.shared.preemption().leave_as_guest();
        self.shared.has_guest.store(false, Release);
    }

    pub fn plan(&self) -> &'a Plan {
        self.shared.network.plan()
    }

    fn station(&self) -> u32 {
        self.shared.running_box().expect("a box is running")
    }

    #[inline]
    pub fn callee(&self) -> &'a BoxPlan {
        self.shared.callee()
    }

    /// The labels of a variant, counted from 1. Raises a fault if there is no such variant.
    #[inline]
    pub fn variant(&self, variant: i32) -> Option<&'a [u32]> {
        let labels = self.callee().outputs.get(variant.wrapping_sub(1) as usize);
        if labels.is_none() {
            self.fail(&|record| fault::wrong_variant(self.plan(), self.callee(), variant, record));
        }
        labels.map(Vec::as_slice)
    }

    pub fn count_output(&self) {
        self.shared.emitted.set(self.shared.emitted.get() + 1);
    }

    /// # Safety
    ///
    /// The fields that the box takes must not be read, unless it is known to have left them alone.
    pub unsafe fn record(&self) -> Record<'_> {
        let layout = self.shared.network.layout(self.station());
        // SAFETY: the frame points at the call's record, which keeps its other references until the
        // call ends.
        unsafe {
            Record::from_words(
                layout,
                slice::from_raw_parts(self.shared.current().0, layout.width()),
            )
        }
    }

    /// Raises a fault of the call's record.
    #[cold]
    pub fn fail(&self, fault: &dyn Fn(Subject) -> RecordFault) {
        // SAFETY: this thread is inside the call, and holds the lock.
        let record = || unsafe { self.shared.running_subject() }.unwrap_or_else(Subject::unknown);
        // SAFETY: this thread holds the lock.
        unsafe { self.shared.callbacks() }.fail_record(&|| fault(record()));
    }
}
