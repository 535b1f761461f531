//! `C4SNetFail`, by which a box makes its call a fault.

use std::arch::naked_asm;
use std::ffi::{c_char, c_int, c_void};
use std::{ptr, slice};

use snet_abi::Frame;
use snet_host::fault;

use crate::running_call::RunningCall;

unsafe extern "C" {
    fn vasprintf(text: *mut *mut c_char, format: *const c_char, values: *mut c_void) -> c_int;
}

/// `void C4SNetFail(void *handle, const char *format, ...)`
///
/// Stable Rust cannot define a variadic function, so this builds the `va_list` of the System V ABI: two
/// offsets into the saved registers, the address of the arguments on the stack, and that of the saved
/// registers. The list lies at `rsp`, and the registers 32 bytes above it.
#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn C4SNetFail() {
    naked_asm!(
        ".cfi_startproc",
        "sub rsp, 216",
        ".cfi_def_cfa_offset 224",
        "mov [rsp + 48], rdx; mov [rsp + 56], rcx; mov [rsp + 64], r8; mov [rsp + 72], r9",
        "movaps [rsp + 80], xmm0; movaps [rsp + 96], xmm1; movaps [rsp + 112], xmm2",
        "movaps [rsp + 128], xmm3; movaps [rsp + 144], xmm4; movaps [rsp + 160], xmm5",
        "movaps [rsp + 176], xmm6; movaps [rsp + 192], xmm7",
        "mov dword ptr [rsp], 16",
        "mov dword ptr [rsp + 4], 48",
        "lea rax, [rsp + 224]; mov [rsp + 8], rax",
        "lea rax, [rsp + 32]; mov [rsp + 16], rax",
        "mov rdx, rsp",
        "call {fail}",
        "add rsp, 216",
        ".cfi_def_cfa_offset 8",
        "ret",
        ".cfi_endproc",
        fail = sym fail,
    )
}

/// # Safety
///
/// `frame` must be the handle of a running box, and the others be fit for `vprintf` unless `format` is
/// null.
unsafe extern "C" fn fail(frame: *mut Frame, format: *const c_char, values: *mut c_void) {
    // SAFETY: the caller's promises. Formatting comes first, while `errno` is still the box's.
    let (cause, call) = unsafe { (formatted(format, values), RunningCall::enter(frame)) };
    call.fail(&|record| fault::box_failed(call.plan(), call.callee(), &cause, record));
    call.leave();
}

/// Formats a box's message as `vprintf` does. It is empty if there is no format, or the C library
/// cannot apply it. The contract is that of [`fail`].
unsafe fn formatted(format: *const c_char, values: *mut c_void) -> Vec<u8> {
    let mut text = ptr::null_mut();
    // SAFETY: the caller's promise. On success the text has this length, and came from `malloc`.
    unsafe {
        let length = if format.is_null() { -1 } else { vasprintf(&mut text, format, values) };
        let Ok(length) = usize::try_from(length) else { return Vec::new() };
        let bytes = slice::from_raw_parts(text.cast(), length).to_vec();
        libc::free(text.cast());
        bytes
    }
}
