//! The box call that is under way, as the runtime sees it when the box calls back.

use std::slice;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use snet_abi::{BoxPlan, Frame, Kind, LabelKind, Plan};
use snet_executor::sync::back_off;
use snet_formats::Item;
use snet_host::{fault, words};
use snet_record::Record;

use crate::WorkerShared;

/// Shows that the calling thread holds the preemption lock during a box call.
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
        match &self.plan().stations[self.station() as usize].kind {
            Kind::Box(callee) => callee,
            _ => unreachable!("only a box's station calls one"),
        }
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

    /// Raises a fault, whose message gets the call's record. The box may have freed the fields that it
    /// takes, so those are shown by name alone.
    #[cold]
    pub fn fail(&self, message: &dyn Fn(&str) -> String) {
        let show = || {
            // SAFETY: only the values of the other labels are read.
            let record = unsafe { self.record() };
            let (mut items, mut taken) = (Vec::new(), Vec::new());
            for (index, member) in record.layout().members().iter().enumerate() {
                if member.kind == LabelKind::Field && self.callee().input.contains(&member.label) {
                    taken.extend(record.has(index).then_some(&*member.name));
                } else {
                    items.extend(record.get(index).map(|value| Item { name: &member.name, value }));
                }
            }
            items.extend(record.unnamed().into_iter().flat_map(|unnamed| unnamed.items()));
            message(&words::record(&items, taken))
        };
        // SAFETY: this thread holds the lock.
        unsafe { self.shared.callbacks() }.fail(&show);
    }
}
