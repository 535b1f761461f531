//! The box that a worker is calling, and the record of that call.

use std::ptr::NonNull;
use std::slice;

use snet_abi::{BoxPlan, Kind, LabelKind};
use snet_formats::Item;
use snet_host::Subject;
use snet_record::Record;

use crate::{Position, WorkerShared};

impl WorkerShared {
    #[inline]
    pub fn running_callee(&self) -> Option<&BoxPlan> {
        match &self.network.plan().stations[self.running_box()? as usize].kind {
            Kind::Box(callee) => Some(callee),
            _ => None,
        }
    }

    /// The plan of the running box, for code that only a box call can reach.
    #[inline]
    pub(crate) fn callee(&self) -> &BoxPlan {
        self.running_callee().expect("a box is running")
    }

    /// The record of the running call as messages show it, if it is known. The box may have freed the
    /// fields that it takes, so those are shown by name alone.
    ///
    /// # Safety
    ///
    /// If a box is running, the caller must be inside that call. Without the preemption lock it may
    /// read a record that the monitor is moving, which only a process that is about to end can accept.
    pub unsafe fn show_running_record(&self) -> Option<String> {
        // SAFETY: the caller's promise.
        unsafe { self.running_subject() }.map(Subject::into_text)
    }

    /// The same record as faults report it. The contract is that of [`Self::show_running_record`].
    pub(crate) unsafe fn running_subject(&self) -> Option<Subject> {
        let (callee, layout) = (self.running_callee()?, self.network.layout(self.running_box()?));
        // SAFETY: the caller's promise. The loop of an inlined box leaves the pointer null.
        let words = match NonNull::new(unsafe { self.current() }.0.cast_mut()) {
            // SAFETY: the frame points at the call's record.
            Some(words) => unsafe { slice::from_raw_parts(words.as_ptr(), layout.width()) },
            // SAFETY: the caller's promise.
            None => &unsafe { self.record_in_loop(callee, layout.width()) }?,
        };
        // SAFETY: the record keeps the references that the box does not take until the call ends. Only
        // those are read.
        let record = unsafe { Record::from_words(layout, words) };
        let (mut items, mut taken) = (Vec::new(), Vec::new());
        for (index, member) in layout.members().iter().enumerate() {
            if member.kind == LabelKind::Field && callee.input.contains(&member.label) {
                taken.extend(record.has(index).then_some(&*member.name));
            } else if !member.is_internal {
                items.extend(record.get(index).map(|value| Item { name: &member.name, value }));
            }
        }
        items.extend(record.unnamed().into_iter().flat_map(|unnamed| unnamed.items()));
        Some(Subject::new(&items, &taken))
    }

    /// A copy of the record of a loop's running call, unless its output has taken its place. The caller
    /// must be inside that call.
    unsafe fn record_in_loop(&self, callee: &BoxPlan, width: usize) -> Option<Vec<u64>> {
        let (Position::At(record), Ok(plan)) = (self.strip.position(), &callee.inlined) else {
            return None;
        };
        let mut words = vec![0; width];
        // SAFETY: a loop's running record stays in the strip, and only this thread writes to it.
        unsafe { self.strip.store(&plan.columns, record..record + 1, &mut words) };
        Some(words)
    }
}
