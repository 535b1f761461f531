//! Emit functions take every value as a 64-bit word, and a `double` as its bits. A plain variadic call of
//! `C4SNetOut` has its doubles in vector registers instead, so it is repeated here with words.

use std::arch::naked_asm;

use smallvec::SmallVec;
use snet_abi::{Frame, LabelType, TagType};

use crate::WorkerShared;
use crate::emit::{C4SNetOut, REGISTER_VALUES};

const VECTOR_REGISTERS: usize = 8;

/// The registers that may hold a call's values, as [`with_doubles`] pushes them.
#[repr(C)]
struct Registers {
    integers: [usize; REGISTER_VALUES],
    doubles: [usize; VECTOR_REGISTERS],
}

/// `C4SNetOut` goes on here if `al`, the System V ABI's count of vector arguments, is not zero.
#[unsafe(naked)]
pub(crate) unsafe extern "C" fn with_doubles() {
    naked_asm!(
        ".cfi_startproc",
        "sub rsp, 104",
        ".cfi_def_cfa_offset 112",
        "mov [rsp], rdx; mov [rsp + 8], rcx; mov [rsp + 16], r8; mov [rsp + 24], r9",
        "movq [rsp + 32], xmm0; movq [rsp + 40], xmm1; movq [rsp + 48], xmm2; movq [rsp + 56], xmm3",
        "movq [rsp + 64], xmm4; movq [rsp + 72], xmm5; movq [rsp + 80], xmm6; movq [rsp + 88], xmm7",
        "mov rdx, rsp",
        "lea rcx, [rsp + 112]",
        "call {gather}",
        "add rsp, 104",
        ".cfi_def_cfa_offset 8",
        "ret",
        ".cfi_endproc",
        gather = sym gather,
    )
}

/// # Safety
///
/// `frame` must be the handle of a running box, and the registers and the stack hold the variant's values.
unsafe extern "C" fn gather(
    frame: *mut Frame,
    variant: i32,
    registers: &Registers,
    mut stack: *const usize,
) {
    // SAFETY: the caller's promise.
    let shared = unsafe { WorkerShared::of(frame) };
    shared.mark.check();
    let (plan, callee) = (shared.network.plan(), shared.callee());
    let (mut integers, mut doubles) = (registers.integers.iter(), registers.doubles.iter());
    let value = |&label: &u32| {
        let is_double = plan.labels[label as usize].ty == LabelType::Tag(TagType::Double);
        let register = if is_double { doubles.next() } else { integers.next() };
        // SAFETY: a value for which no register is left is the next on the stack.
        register.copied().unwrap_or_else(|| unsafe {
            stack = stack.add(1);
            stack.sub(1).read()
        })
    };
    let labels = callee.outputs.get(variant.wrapping_sub(1) as usize);
    let words: SmallVec<[usize; 16]> = labels.into_iter().flatten().map(value).collect();
    // SAFETY: these are the variant's values. `C4SNetOut` reports a variant that does not exist.
    unsafe { emit_words(frame, variant, words.as_ptr(), words.len()) }
}

/// Calls `C4SNetOut` with so many words.
///
/// # Safety
///
/// As for `C4SNetOut`, and the words must be readable.
#[unsafe(naked)]
pub(crate) unsafe extern "C" fn emit_words(
    frame: *mut Frame,
    variant: i32,
    words: *const usize,
    count: usize,
) {
    naked_asm!(
        ".cfi_startproc",
        "push rbp",
        ".cfi_def_cfa_offset 16",
        ".cfi_offset rbp, -16",
        "mov rbp, rsp",
        ".cfi_def_cfa_register rbp",
        // The words go to an aligned array of at least four, whose first four are then popped.
        "lea rax, [8 * rcx + 32]",
        "sub rsp, rax",
        "and rsp, -16",
        "2:",
        "dec rcx",
        "js 3f",
        "mov rax, [rdx + 8 * rcx]",
        "mov [rsp + 8 * rcx], rax",
        "jmp 2b",
        "3:",
        "pop rdx; pop rcx; pop r8; pop r9",
        "xor eax, eax",
        "call {out}",
        "leave",
        ".cfi_def_cfa rsp, 8",
        ".cfi_restore rbp",
        "ret",
        ".cfi_endproc",
        out = sym C4SNetOut,
    )
}
