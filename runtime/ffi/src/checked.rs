//! What lets the crate `snet-box` be safe: it has its arguments checked against the box's signature,
//! and can report a fault.
//!
//! Each function that takes a frame is sound when a running box calls it with its handle, and with a
//! slice as a pointer and a length.

use std::{ptr, slice};

use snet_abi::{Frame, LabelKind};
use snet_data::Field;
use snet_formats::ValueRef;
use snet_host::{fault, words};

use crate::ownership;
use crate::running_call::RunningCall;

#[cold]
fn fail(call: &RunningCall, cause: &str) {
    call.fail(&|record| fault::box_failed(call.plan(), call.callee(), cause.as_bytes(), record));
}

/// Raises a fault if the labels are not of these kinds.
fn agree(call: &RunningCall, verb: &str, labels: &[u32], are_tags: &[bool]) -> bool {
    let is_tag = |&label: &u32| call.plan().labels[label as usize].kind != LabelKind::Field;
    let agrees = labels.iter().map(is_tag).eq(are_tags.iter().copied());
    if !agrees {
        let kinds = Vec::from_iter(are_tags.iter().map(|&tag| if tag { "tag" } else { "field" }));
        let (kinds, labels) = (kinds.join(", "), words::pattern(call.plan(), labels));
        fail(call, &format!("it {verb} ({kinds}) where its signature has {labels}"));
    }
    agrees
}

/// Must precede the box's use of its arguments. If the answer is no, its fields have been freed.
#[unsafe(no_mangle)]
unsafe extern "C" fn snet_rt_box_takes(frame: *mut Frame, tags: *const bool, count: usize) -> bool {
    // SAFETY: see the module's comment.
    let (call, are_tags) =
        unsafe { (RunningCall::enter(frame), slice::from_raw_parts(tags, count)) };
    let agrees = agree(&call, "takes", &call.callee().input, are_tags);
    if !agrees {
        // SAFETY: the box has not touched its fields yet.
        let record = unsafe { call.record() };
        for &label in &call.callee().input {
            let value = record.layout().position(label).and_then(|member| record.get(member));
            if let Some(ValueRef::Field(Some(data))) = value {
                // SAFETY: the reference was passed to the box, which will not use it.
                drop(unsafe { Field::from_raw(ptr::from_ref(data).cast_mut()) });
            }
        }
    }
    call.leave();
    agrees
}

#[unsafe(no_mangle)]
unsafe extern "C" fn snet_rt_box_emits(
    frame: *mut Frame,
    variant: i32,
    tags: *const bool,
    count: usize,
) -> bool {
    // SAFETY: see the module's comment.
    let (call, are_tags) =
        unsafe { (RunningCall::enter(frame), slice::from_raw_parts(tags, count)) };
    let agrees = call.variant(variant).is_some_and(|it| agree(&call, "emits", it, are_tags));
    call.leave();
    agrees
}

#[unsafe(no_mangle)]
unsafe extern "C" fn snet_rt_box_fails(frame: *mut Frame, cause: *const u8, length: usize) {
    // SAFETY: see the module's comment.
    let (call, cause) =
        unsafe { (RunningCall::enter(frame), slice::from_raw_parts(cause, length)) };
    fail(&call, &String::from_utf8_lossy(cause));
    call.leave();
}

/// Trades a reference for the only one to a field of the same value.
#[unsafe(no_mangle)]
extern "C" fn snet_rt_unshare(mut field: Field) -> Field {
    if field.is_unique() && !ownership::is_shared(&field) { field } else { field.deep_copy() }
}
