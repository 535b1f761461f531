//! `snet_replace`.

use std::ffi::c_void;

use snet_ffi::Function;

use super::{Embedded, INHERITED};

/// # Safety
///
/// `function` must be null or have the box's signature, and stay loaded until it is replaced or the run is freed.
pub unsafe fn replace(net: &Embedded, name: &str, function: *const c_void) -> Result<(), String> {
    let (plan, boxes) = (net.run.plan(), net.run.dynamic_boxes());
    let index = plan.dynamic_boxes.iter().position(|it| it.name == name && it.is_replaceable);
    let index = index.ok_or_else(|| {
        format!(
            "the net `{}` has no replaceable box `{name}`; `snetc --replaceable` makes one",
            plan.name
        )
    })?;
    let obstacle = if net.is_inherited() {
        Some(INHERITED.to_string_lossy())
    } else if function.is_null() {
        Some("the function is NULL".into())
    } else {
        let reason =
            "this thread is inside a call of a box that is replaceable or has alternatives";
        boxes.is_called_by_this_thread().then(|| reason.into())
    };
    if let Some(obstacle) = obstacle {
        return Err(format!("cannot replace the box `{name}`: {obstacle}"));
    }
    if !plan.dynamic_boxes[index].functions.is_empty() {
        // SAFETY: the caller's promise.
        unsafe { boxes.replace(index, Function(function)) };
    }
    Ok(())
}
