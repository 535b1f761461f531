//! Calls of the loops of inlined boxes, and of the generated code around them.
//!
//! A loop runs without the preemption lock from start to end, and stores its position instead. The
//! monitor sets a request, runs a heavy fence, and then reads the position. The loop stores the position
//! and then reads the request. So a loop never goes beyond the record that the monitor has seen it at.

use std::ops::Range;

use snet_abi::Frame;
use snet_abi::strip::{InlinedPlan, LoopFn, SOME_EMITTED_NOTHING, StripFn};

use crate::running_call::RunningCall;
use crate::stack_offset::call_at_offset;
use crate::{Callbacks, Strip, WorkerShared};

/// The functions that an [`InlinedPlan`] names.
pub struct InlinedCode {
    pub plan: InlinedPlan,
    pub usual: LoopFn,
    /// The tight loop, if the box has one and this processor can run it.
    pub tight: Option<LoopFn>,
    pub exit: StripFn,
    pub filter: Option<StripFn>,
}

pub struct LoopEnd {
    /// The first record for which the loop has made no call.
    pub next: usize,
    pub some_emitted_nothing: bool,
}

impl WorkerShared {
    #[inline]
    pub fn strip(&self) -> &Strip {
        &self.strip
    }
}

/// # Safety
///
/// The caller must hold the preemption lock. The records of the strip must be valid for the function,
/// which must belong to the worker's network, and there must be at least one.
#[expect(clippy::missing_safety_doc, reason = "all methods have the contract above")]
impl WorkerShared {
    /// Runs a loop of this station's box, and serves the requests that have come meanwhile.
    #[inline]
    pub unsafe fn run_loop(
        &self,
        job: &mut dyn Callbacks,
        (station, function): (u32, LoopFn),
        records: Range<usize>,
        is_tight: bool,
    ) -> LoopEnd {
        self.strip.set_position(records.start, is_tight);
        self.set_running_box(Some(station));
        // SAFETY: the caller's promise. The lock is held again before the job is used.
        unsafe {
            let frame = self.lend(job);
            // While the frame points at no record, the running call's record is found by the
            // strip's position.
            self.set_current(std::ptr::null());
            self.preemption().leave();
            let (strip, Range { start, end }) = (self.strip.memory() as usize, records);
            let result = call_at_offset(frame, strip, start, end, function as _) as u32;
            let (requests, next) = (self.preemption().enter(), result % SOME_EMITTED_NOTHING);
            self.set_running_box(None);
            self.strip.set_position(next as usize, false);
            if requests != 0 {
                self.callbacks().attend(requests);
            }
            LoopEnd { next: next as usize, some_emitted_nothing: result >= SOME_EMITTED_NOTHING }
        }
    }

    #[inline]
    pub unsafe fn run_on_strip(
        &self,
        job: &mut dyn Callbacks,
        function: StripFn,
        records: Range<usize>,
    ) {
        let (from, to) = (records.start as u32, records.end as u32);
        // SAFETY: the caller's promise. A loop that this interrupts keeps the job that it was lent.
        unsafe { self.lending(job, |frame| function(frame, self.strip.memory(), from, to)) }
    }
}

/// The usual loop of `snet_loop.h` calls this if the frame has a request when its box emits.
#[unsafe(no_mangle)]
unsafe extern "C" fn snet_rt_attend_in_loop(frame: *mut Frame) {
    // SAFETY: a loop passes the frame that it was called with, and does not hold the lock.
    unsafe { RunningCall::enter(frame) }.leave();
}
