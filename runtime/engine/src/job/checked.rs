//! What lets the crate `snet-box` be safe: it has its arguments checked against the box's signature,
//! and can report a fault.
//!
//! Each function that takes a frame is sound when a running box calls it with its handle, and with a
//! slice as a pointer and a length.

use std::sync::atomic::Ordering::Relaxed;
use std::{ptr, slice};

use snet_abi::{BoxPlan, Frame, Kind, LabelKind};
use snet_data::Field;
use snet_formats::ValueRef;
use snet_host::words;

use super::services::snet_rt_attend;
use super::{Desk, Work};
use crate::fault;
use crate::sync::light_fence;

/// Leaves the box's own code for a moment, as `C4SNetOut` does.
///
/// # Safety
///
/// See the module's comment.
#[inline]
unsafe fn with_call<T>(frame: *mut Frame, action: impl FnOnce(&Work, &BoxPlan) -> T) -> T {
    // SAFETY: the desk is busy and attended to before the work is borrowed.
    unsafe {
        let desk = Desk::of(frame);
        desk.seizure().busy.store(1, Relaxed);
        light_fence();
        if desk.seizure().request.load(Relaxed) != 0 {
            snet_rt_attend(frame);
        }
        let work = desk.work();
        let Kind::Box(call) = &work.station.plan.kind else { unreachable!("a box is running") };
        let result = action(work, call);
        desk.return_to_box();
        result
    }
}

#[cold]
fn fail(work: &Work, call: &BoxPlan, cause: &str) {
    work.run.fail(|| {
        let record = work.input.record(work.current().0);
        let record = fault::show_during_call(&work.station.layout, call, record);
        let site = words::site(&work.run.network.plan, call.site);
        format!("{site}: box `{}` failed for the record {record}: {cause}", call.name)
    });
}

/// Raises a fault if the labels are not of these kinds.
fn agree(work: &Work, call: &BoxPlan, verb: &str, labels: &[u32], are_tags: &[bool]) -> bool {
    let plan = &work.run.network.plan;
    let is_tag = |&label: &u32| plan.labels[label as usize].kind != LabelKind::Field;
    let agrees = labels.iter().map(is_tag).eq(are_tags.iter().copied());
    if !agrees {
        let kinds = Vec::from_iter(are_tags.iter().map(|&tag| if tag { "tag" } else { "field" }));
        let (kinds, labels) = (kinds.join(", "), words::pattern(plan, labels));
        fail(work, call, &format!("it {verb} ({kinds}) where its signature has {labels}"));
    }
    agrees
}

/// If the answer is no, the box's fields have been freed for it.
#[unsafe(no_mangle)]
unsafe extern "C" fn snet_rt_box_takes(frame: *mut Frame, tags: *const bool, count: usize) -> bool {
    // SAFETY: see the module's comment.
    let are_tags = unsafe { slice::from_raw_parts(tags, count) };
    let check = |work: &Work, call: &BoxPlan| {
        if agree(work, call, "takes", &call.input, are_tags) {
            return true;
        }
        let record = work.input.record(work.current().0);
        for value in call.input.iter().filter_map(|&it| work.station.layout.member(it)?.get(record))
        {
            if let ValueRef::Field(Some(data)) = value {
                // SAFETY: the reference was passed to the box, which will not use it.
                drop(unsafe { Field::from_raw(ptr::from_ref(data).cast_mut()) });
            }
        }
        false
    };
    // SAFETY: see the module's comment.
    unsafe { with_call(frame, check) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn snet_rt_box_emits(
    frame: *mut Frame,
    variant: i32,
    tags: *const bool,
    count: usize,
) -> bool {
    // SAFETY: see the module's comment.
    let are_tags = unsafe { slice::from_raw_parts(tags, count) };
    let check = |work: &Work, call: &BoxPlan| {
        let Some(labels) = call.outputs.get(variant.wrapping_sub(1) as usize) else {
            let (run, record) = (work.run, work.input.record(work.current().0));
            run.fail(|| fault::wrong_variant(&run.network, work.station, record, variant));
            return false;
        };
        agree(work, call, "emits", labels, are_tags)
    };
    // SAFETY: see the module's comment.
    unsafe { with_call(frame, check) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn snet_rt_box_fails(frame: *mut Frame, cause: *const u8, length: usize) {
    // SAFETY: see the module's comment.
    unsafe {
        let cause = String::from_utf8_lossy(slice::from_raw_parts(cause, length));
        with_call(frame, |work, call| fail(work, call, &cause));
    }
}

/// Trades a reference for the only one to a field of the same value.
#[unsafe(no_mangle)]
extern "C" fn snet_rt_unshare(mut field: Field) -> Field {
    if field.is_unique() { field } else { field.deep_copy() }
}
