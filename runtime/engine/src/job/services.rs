//! The functions that generated code and boxes call. [`snet_abi::Service`] describes them.
//!
//! Each is sound when it is called as described there: with the frame of the running code, and with
//! records that the caller owns.

use std::arch::naked_asm;
use std::mem::offset_of;
use std::slice;

use snet_abi::Frame;

use super::{Desk, Work};
use crate::{fault, rest};

/// # Safety
///
/// See the module's comment.
unsafe fn common<'a>(frame: *mut Frame, record: *const u64) -> (&'a mut Work<'a>, &'a [u64]) {
    // SAFETY: the caller is a callback of generated code, which passed a record in this layout.
    unsafe {
        let work = Desk::of(frame).work();
        let width = work.run.network.common().width;
        (work, slice::from_raw_parts(record, width))
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn snet_rt_port_full(frame: *mut Frame, port: usize) {
    // SAFETY: see the module's comment.
    unsafe { Desk::of(frame).work() }.port_full(port);
}

#[unsafe(no_mangle)]
pub(super) unsafe extern "C" fn snet_rt_attend(frame: *mut Frame) {
    // SAFETY: see the module's comment.
    let desk = unsafe { Desk::of(frame) };
    let requests = desk.seizure().attend();
    // SAFETY: the monitor has given the desk back, and cannot take it while it is busy.
    unsafe { desk.work() }.attend(requests);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn snet_rt_fault(frame: *mut Frame, record: *const u64, code: u64) {
    // SAFETY: see the module's comment.
    let (work, record) = unsafe { common(frame, record) };
    let run = work.run;
    work.faults += 1;
    run.fail(|| fault::in_region(&run.network, work.station, record, code));
    run.network.common().release(record);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn snet_rt_release_rest(word: u64) {
    rest::release(word);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn snet_rt_retain_record(frame: *mut Frame, record: *const u64) {
    // SAFETY: see the module's comment.
    let (work, record) = unsafe { common(frame, record) };
    work.run.network.common().retain(record);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn snet_rt_release_record(frame: *mut Frame, record: *const u64) {
    // SAFETY: see the module's comment.
    let (work, record) = unsafe { common(frame, record) };
    work.run.network.common().release(record);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn snet_rt_copy(to: *mut u8, from: *const u8, bytes: usize) {
    // SAFETY: generated code passes two records of this size.
    unsafe { to.copy_from(from, bytes) };
}

unsafe extern "C" fn wrong_variant(frame: *mut Frame, variant: i32) {
    // SAFETY: `C4SNetOut` has made the desk busy and attended to it.
    let (desk, work) = unsafe { (Desk::of(frame), Desk::of(frame).work()) };
    let record = work.input.record(work.current().0);
    work.run.fail(|| fault::wrong_variant(&work.run.network, work.station, record, variant));
    desk.return_to_box();
}

/// `void C4SNetOut(void *handle, int variant, ...)`
///
/// The System V ABI passes integer and pointer arguments alike whether they are named or not, so this
/// jumps to the variant's emit function with all arguments in place. x86 orders stores, which gives
/// `busy` the release that [`Seizure`](crate::sync::seizure::Seizure) needs.
#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn C4SNetOut() {
    naked_asm!(
        ".p2align 6",
        ".cfi_startproc",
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
        "3:",
        "sub rsp, 56",
        ".cfi_adjust_cfa_offset 56",
        "mov [rsp], rdi",
        "mov [rsp + 8], rsi",
        "mov [rsp + 16], rdx",
        "mov [rsp + 24], rcx",
        "mov [rsp + 32], r8",
        "mov [rsp + 40], r9",
        "call {attend}",
        "mov rdi, [rsp]",
        "mov rsi, [rsp + 8]",
        "mov rdx, [rsp + 16]",
        "mov rcx, [rsp + 24]",
        "mov r8, [rsp + 32]",
        "mov r9, [rsp + 40]",
        "add rsp, 56",
        ".cfi_adjust_cfa_offset -56",
        "jmp 2b",
        ".cfi_endproc",
        busy = const offset_of!(Frame, busy),
        request = const offset_of!(Frame, request),
        variants = const offset_of!(Frame, variants),
        emitters = const offset_of!(Frame, emitters),
        emitted = const offset_of!(Desk, emitted),
        wrong_variant = sym wrong_variant,
        attend = sym snet_rt_attend,
    )
}
