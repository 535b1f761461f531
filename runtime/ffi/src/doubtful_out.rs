//! The calls that the checked `C4SNetOut` of `snet_out.h` cannot approve by their types alone.

use std::arch::naked_asm;
use std::ffi::{CStr, c_char};
use std::slice;

use smallvec::SmallVec;
use snet_abi::out_call::{ValueKind, demands};
use snet_abi::{Frame, LabelType, TagType};
use snet_data::Data;
use snet_host::fault;
use snet_host::out_call::Value;

use crate::WorkerShared;
use crate::running_call::RunningCall;
use crate::word_out::emit_words;

/// `void snet_rt_doubtful_out(void *handle, int variant, const char *file, int line,
/// unsigned __int128 kinds, ...)`
///
/// The named arguments fill the registers, so the values lie on the stack as an array.
#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn snet_rt_doubtful_out() {
    naked_asm!(
        ".cfi_startproc",
        "lea rax, [rsp + 8]",
        "push rax",
        ".cfi_def_cfa_offset 16",
        "call {review}",
        "pop rax",
        ".cfi_def_cfa_offset 8",
        "ret",
        ".cfi_endproc",
        review = sym review,
    )
}

/// Emits the record or raises a fault.
///
/// # Safety
///
/// `frame` must be the handle of a running box, `file` a C string, and `words` hold a word for each
/// of the `kinds`.
unsafe extern "C" fn review(
    frame: *mut Frame,
    variant: i32,
    file: *const c_char,
    line: i32,
    kinds: u128,
    words: *const usize,
) {
    // SAFETY: the caller's promises.
    let (shared, words) = unsafe {
        (WorkerShared::of(frame), slice::from_raw_parts(words, ValueKind::decode(kinds).count()))
    };
    shared.mark.check();
    let (plan, callee) = (shared.network.plan(), shared.callee());
    let labels = callee.outputs.get(variant.wrapping_sub(1) as usize);
    let type_of = |&label: &u32| plan.labels[label as usize].ty;
    let value = |(position, (kind, &word)): (usize, (ValueKind, &usize))| {
        let label = labels.and_then(|labels| labels.get(position)).map(type_of);
        let is_doubtful = kind == ValueKind::Pointer || kind.is_wide_integer();
        let double = |value: f64| (ValueKind::Floating, value.to_bits() as usize);
        match (kind, label) {
            _ if word == 0 && kind != ValueKind::Floating => (ValueKind::Zero, word),
            (ValueKind::Int | ValueKind::Long, Some(LabelType::Tag(TagType::Double))) => {
                double(word as i64 as f64)
            }
            (ValueKind::UnsignedLong, Some(LabelType::Tag(TagType::Double))) => double(word as f64),
            // SAFETY: the box gave the address as a field's, so the runtime would read there too.
            (_, Some(LabelType::Field(_))) if is_doubtful && unsafe { Data::is_at(word) } => {
                (ValueKind::Field, word)
            }
            _ => (kind, word),
        }
    };
    let (kinds, words): (SmallVec<[_; 32]>, SmallVec<[_; 32]>) =
        ValueKind::decode(kinds).zip(words).enumerate().map(value).unzip();
    let given = kinds.iter().rev().fold(0, |all, &kind| all << 4 | kind as u128);
    let unproven = |(kind, label): (&ValueKind, &u32)| {
        *kind == ValueKind::Pointer && type_of(label).tag().is_none()
    };
    if labels.is_some_and(|labels| {
        demands(labels.iter().map(type_of)) & !given == 0 && !kinds.iter().zip(labels).any(unproven)
    }) {
        // SAFETY: the values are those that the variant declares.
        return unsafe { emit_words(frame, variant, words.as_ptr(), words.len()) };
    }

    let values = Vec::from_iter(kinds.iter().map(|&kind| Value { kind, may_be_field: false }));
    // SAFETY: the caller's promises.
    let (call, file) = unsafe { (RunningCall::enter(frame), CStr::from_ptr(file)) };
    let place = format!("{}:{line}", file.to_string_lossy());
    call.fail(&|record| fault::wrong_out(plan, callee, (&place, variant, &values), record));
    call.leave();
}
