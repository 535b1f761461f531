//! `C4SNetOut`, by which a box hands a record to generated code.

use std::arch::{asm, naked_asm};
use std::mem::offset_of;

use snet_abi::Frame;

use crate::WorkerShared;
use crate::running_call::RunningCall;
use crate::services::snet_rt_attend;

/// The values of a variant that come in registers, after the handle and the variant's number.
pub(crate) const REGISTER_VALUES: usize = 4;

/// The thread pointer, which tells threads apart.
#[inline]
pub(crate) fn current_thread() -> usize {
    let pointer;
    // SAFETY: the x86-64 TLS ABI keeps the thread pointer at `fs:0`.
    unsafe {
        asm!("mov {}, fs:0", out(reg) pointer, options(nostack, pure, readonly, preserves_flags))
    };
    pointer
}

unsafe extern "C" fn wrong_variant(frame: *mut Frame, variant: i32) {
    // SAFETY: `C4SNetOut` has taken the lock.
    let call = unsafe { RunningCall::entered(frame) };
    call.variant(variant);
    call.leave();
}

/// Takes the lock for one of the box's own threads, and returns how many of its arguments are on the
/// stack. Returns -1, without the lock, if there is no such variant.
unsafe extern "C" fn guest_enters(frame: *mut Frame, variant: i32) -> isize {
    // SAFETY: the box passed its handle to `C4SNetOut`.
    let call = unsafe { RunningCall::enter(frame) };
    let Some(labels) = call.variant(variant) else {
        call.leave();
        return -1;
    };
    call.count_output();
    labels.len().saturating_sub(REGISTER_VALUES) as isize
}

unsafe extern "C" fn guest_leaves(frame: *mut Frame) {
    // SAFETY: `guest_enters` has taken the lock.
    unsafe { RunningCall::entered(frame) }.leave();
}

/// `void C4SNetOut(void *handle, int variant, ...)`
///
/// The System V ABI passes integer and pointer arguments alike whether they are named or not. So on
/// the worker's thread this does what `Preemption::enter` does, and jumps to the variant's emit
/// function with all arguments in place. That function ends as `Preemption::leave` does. Any other
/// thread must unlock afterwards, so it copies the arguments and makes a call. A call with doubles is
/// first turned into one with words.
#[unsafe(naked)]
#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn C4SNetOut() {
    naked_asm!(
        ".macro snet_save_arguments",
        "push rbp",
        ".cfi_def_cfa_offset 16",
        ".cfi_offset rbp, -16",
        "mov rbp, rsp",
        ".cfi_def_cfa_register rbp",
        "push rdi; push rsi; push rdx; push rcx; push r8; push r9",
        ".endm",
        ".macro snet_load_arguments",
        "mov rdi, [rbp - 8]; mov rsi, [rbp - 16]; mov rdx, [rbp - 24]",
        "mov rcx, [rbp - 32]; mov r8, [rbp - 40]; mov r9, [rbp - 48]",
        ".endm",
        ".macro snet_leave",
        "leave",
        ".cfi_def_cfa rsp, 8",
        ".cfi_restore rbp",
        ".endm",

        ".p2align 6",
        ".cfi_startproc",
        "test al, al",
        "jnz {with_doubles}",
        "mov rax, fs:0",
        "cmp rax, [rdi + {owner}]",
        "jne 4f",
        "mov dword ptr [rdi + {busy}], 1",
        "cmp dword ptr [rdi + {request}], 0",
        "jne 3f",
        "2:",
        "lea eax, [rsi - 1]",
        "cmp eax, [rdi + {variants}]",
        "jae {wrong_variant}",
        "inc qword ptr [rdi + {emitted}]",
        "mov r10, [rdi + {emitters}]",
        "jmp qword ptr [r10 + 8 * rax]",

        // The worker's thread has a request.
        "3:",
        "snet_save_arguments",
        "call {attend}",
        "snet_load_arguments",
        "snet_leave",
        "jmp 2b",

        // Another thread emits.
        "4:",
        "snet_save_arguments",
        "call {guest_enters}",
        "test rax, rax",
        "js 7f",
        "test al, 1",
        "jz 5f",
        "push rax",
        "5:",
        "dec rax",
        "js 6f",
        "push qword ptr [rbp + 16 + 8 * rax]",
        "jmp 5b",
        "6:",
        "snet_load_arguments",
        "lea eax, [rsi - 1]",
        "mov r10, [rdi + {emitters}]",
        "call qword ptr [r10 + 8 * rax]",
        "mov rdi, [rbp - 8]",
        "call {guest_leaves}",
        "7:",
        "snet_leave",
        "ret",
        ".cfi_endproc",
        busy = const offset_of!(Frame, busy),
        request = const offset_of!(Frame, request),
        variants = const offset_of!(Frame, variants),
        emitters = const offset_of!(Frame, emitters),
        owner = const offset_of!(WorkerShared, owner),
        emitted = const offset_of!(WorkerShared, emitted),
        with_doubles = sym crate::word_out::with_doubles,
        wrong_variant = sym wrong_variant,
        attend = sym snet_rt_attend,
        guest_enters = sym guest_enters,
        guest_leaves = sym guest_leaves,
    )
}
