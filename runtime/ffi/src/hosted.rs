//! Boxes whose code is in the program that has started the run, such as a Python interpreter.
//!
//! For each, `snetc --hosted` writes a C box that passes its arguments on as words: a field's address, or a tag's bits.

use std::ffi::c_void;
use std::{ptr, slice};

use snet_abi::{Frame, Hosted, LabelKind};
use snet_data::Data;

use crate::WorkerShared;
use crate::word_out::emit_words;

/// # Safety
///
/// `frame` must be the handle of the running box, whose arguments the words are.
#[unsafe(no_mangle)]
unsafe extern "C" fn snet_rt_call_host(
    frame: *mut Frame,
    number: u32,
    words: *const usize,
) -> *mut c_void {
    // SAFETY: the caller's promise.
    unsafe {
        let Hosted { call, context } =
            WorkerShared::of(frame).network.hosted.expect("the run has a host for its boxes");
        call(context, frame.cast(), number, words);
    }
    frame.cast()
}

/// `C4SNetOut` for a host.
///
/// # Safety
///
/// `frame` must be the handle of a box that runs on this thread and has the variant, whose values the words are.
#[unsafe(no_mangle)]
unsafe extern "C" fn snet_rt_host_emits(frame: *mut Frame, variant: i32, words: *const usize) {
    // SAFETY: the caller's promise.
    let shared = unsafe { WorkerShared::of(frame) };
    let labels = &shared.callee().outputs[variant as usize - 1];
    // SAFETY: the caller's promise.
    for (&label, &word) in labels.iter().zip(unsafe { slice::from_raw_parts(words, labels.len()) })
    {
        // The host has made its fields with its own copy of `snet-data`, so this thread's
        // allocation budget has not been charged for them.
        if shared.network.plan().labels[label as usize].kind == LabelKind::Field {
            // SAFETY: the word is null or a field.
            let field = unsafe { ptr::with_exposed_provenance::<Data>(word).as_ref() };
            snet_data::charge(field.map_or(0, Data::weight));
        }
    }
    // SAFETY: the caller's promise.
    unsafe { emit_words(frame, variant, words, labels.len()) }
}
