//! The functions on which the safety of the crate `snet-box` rests. They check its arguments and
//! outputs against the box's signature, and report its faults.
//!
//! Each function that takes a frame is sound when a running box calls it with its handle, and with a
//! slice as a pointer and a length.

use std::sync::atomic::Ordering::Acquire;
use std::sync::atomic::fence;
use std::{ptr, slice};

use snet_abi::Frame;
use snet_data::Field;
use snet_formats::ValueRef;
use snet_host::{fault, words};

use crate::running_call::RunningCall;
use crate::{lending, ownership};

#[cold]
fn fail(call: &RunningCall, cause: &str) {
    call.fail(&|record| fault::box_failed(call.plan(), call.callee(), cause.as_bytes(), record));
}

/// The names of a box's types, by the codes that `snet-box` gives them.
const TYPES: [&str; 4] = ["field", "tag", "long tag", "double tag"];

/// Returns whether the labels have these types, and raises a fault if not.
fn agree(call: &RunningCall, verb: &str, labels: &[u32], types: &[u8]) -> bool {
    let code =
        |&label: &u32| call.plan().labels[label as usize].ty.tag().map_or(0, |ty| 1 + ty as u8);
    let agrees = labels.iter().map(code).eq(types.iter().copied());
    if !agrees {
        let names = |codes: &[u8]| {
            Vec::from_iter(codes.iter().map(|&code| TYPES[usize::from(code)])).join(", ")
        };
        let (given, declared) = (names(types), Vec::from_iter(labels.iter().map(code)));
        let mut cause = format!(
            "it {verb} ({given}) where its signature has {}",
            words::pattern(call.plan(), labels)
        );
        if declared.iter().any(|&code| code > 1) {
            cause += &format!(", which is ({})", names(&declared));
        }
        fail(call, &cause);
    }
    agrees
}

/// Checks the types of a box's arguments, before the box uses them. If it returns false, it has
/// freed their fields.
#[unsafe(no_mangle)]
unsafe extern "C" fn snet_rt_box_takes(frame: *mut Frame, types: *const u8, count: usize) -> bool {
    // SAFETY: see the module's comment.
    let (call, types) = unsafe { (RunningCall::enter(frame), slice::from_raw_parts(types, count)) };
    let agrees = agree(&call, "takes", &call.callee().arguments, types);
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
    types: *const u8,
    count: usize,
) -> bool {
    // SAFETY: see the module's comment.
    let (call, types) = unsafe { (RunningCall::enter(frame), slice::from_raw_parts(types, count)) };
    let agrees = call.variant(variant).is_some_and(|it| agree(&call, "emits", it, types));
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

/// Copy on write: returns the field itself if nothing else holds it, and otherwise a copy.
#[unsafe(no_mangle)]
extern "C" fn snet_rt_unshare(mut field: Field) -> Field {
    let is_unshared = field.is_unique() || field.references() == 2 && lending::is_lent(&field);
    // ORDERING: as in `Field::is_unique`, the last uses of other holders come first.
    fence(Acquire);
    if is_unshared && !ownership::is_shared(&field) { field } else { field.deep_copy() }
}
