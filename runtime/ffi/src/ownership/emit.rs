//! Hands the network originals for the copies that a box emits.

use std::arch::naked_asm;
use std::ffi::c_void;

use snet_abi::{Frame, LabelKind};
use snet_data::{Data, Field};
use snet_host::words;

use super::lock::lock;
use super::{Checker, transfers};
use crate::WorkerShared;
use crate::emit::REGISTER_VALUES;

/// The emit function of every variant. It lets [`exchange`] change its arguments, and jumps to the
/// function that this returns.
#[unsafe(naked)]
pub unsafe extern "C" fn emit() {
    naked_asm!(
        ".cfi_startproc",
        "push r9; push r8; push rcx; push rdx; push rsi; push rdi; push rax",
        ".cfi_def_cfa_offset 64",
        "lea rdx, [rsp + 24]",
        "lea rcx, [rsp + 64]",
        "call {exchange}",
        "pop rdi; pop rdi; pop rsi; pop rdx; pop rcx; pop r8; pop r9",
        ".cfi_def_cfa_offset 8",
        "jmp rax",
        ".cfi_endproc",
        exchange = sym exchange,
    )
}

/// # Safety
///
/// The caller must hold the frame's lock, and the variant exist. Its first values must lie at
/// `in_registers`, and the others at `on_stack`.
unsafe extern "C" fn exchange(
    frame: *mut Frame,
    variant: i32,
    in_registers: *mut *mut Data,
    on_stack: *mut *mut Data,
) -> *const c_void {
    // SAFETY: the caller's promises.
    unsafe {
        let (shared, variant) = (WorkerShared::of(frame), variant as usize - 1);
        let ((checker, (_, emitters)), plan) = (Checker::of(shared), shared.network.plan());
        let labels = &shared.callee().outputs[variant];
        shared.parameters.set(shared.network.parameters.words().as_ptr());
        lock().review_output(frame.addr(), labels);
        let mut originals = Vec::new();
        let mut is_sound = true;
        for (position, &label) in labels.iter().enumerate() {
            let value = match position.checked_sub(REGISTER_VALUES) {
                None => in_registers.add(position),
                Some(position) => on_stack.add(position),
            };
            if plan.labels[label as usize].kind == LabelKind::Field && !(*value).is_null() {
                let original = transfers::emit(frame.addr(), *value, words::label(plan, label));
                is_sound &= original.is_some();
                originals.extend(original.map(|original| (value, original)));
            }
        }
        checker.raise(shared);
        if !is_sound {
            return drop_output as *const c_void;
        }
        originals.into_iter().for_each(|(value, original)| *value = Field::into_raw(original));
        *emitters.as_ptr().add(variant)
    }
}

/// Ends as an emit function does.
unsafe extern "C" fn drop_output(frame: *mut Frame) {
    // SAFETY: `C4SNetOut` was called with this handle.
    unsafe { WorkerShared::of(frame) }.preemption().leave();
}
