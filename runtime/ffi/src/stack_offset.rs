//! Calls generated code with the stack at a fixed distance from the worker's [`Frame`], modulo the page size.
//!
//! x86-64 processors compare a load with earlier stores by the low 12 bits of their addresses. A loop
//! of box calls uses both the stack and the `Frame` in every iteration, and runs up to three times as
//! long if the two agree in those bits (4K aliasing). Left alone, that would depend on how much stack
//! the runtime has used, and on the size of the program's thread-local variables.

use std::arch::naked_asm;

use snet_abi::Frame;
use snet_executor::PAGE_BYTES;

/// How far below the `Frame` the stack begins. The ports' cursors are allocated just before the `Frame`,
/// and so usually lie in between.
const DISTANCE: usize = 1024;

/// Calls `function(frame, second, third, fourth)`, and returns what it leaves in `rax`. It skips less
/// than a page of the stack, and so cannot pass a guard page. A worker's stack has one extra page for this.
///
/// # Safety
///
/// `function` must follow the C ABI, take at most four integers or pointers, and be sound to call
/// with these arguments.
#[unsafe(naked)]
pub unsafe extern "C" fn call_at_offset(
    frame: *mut Frame,
    second: usize,
    third: usize,
    fourth: usize,
    function: *const (),
) -> usize {
    naked_asm!(
        ".cfi_startproc",
        "push rbp",
        ".cfi_def_cfa_offset 16",
        ".cfi_offset rbp, -16",
        "mov rbp, rsp",
        ".cfi_def_cfa_register rbp",
        "lea rax, [rsp + {distance}]",
        "sub rax, rdi",
        // A multiple of 16 keeps the stack aligned.
        "and eax, {mask}",
        "sub rsp, rax",
        "call r8",
        "leave",
        ".cfi_def_cfa rsp, 8",
        ".cfi_restore rbp",
        "ret",
        ".cfi_endproc",
        distance = const DISTANCE,
        mask = const PAGE_BYTES - 16,
    )
}

#[cfg(test)]
mod tests {
    use std::ptr::without_provenance_mut;

    use super::*;

    #[unsafe(naked)]
    extern "C" fn stack_pointer_of_caller() -> usize {
        naked_asm!("lea rax, [rsp + 8]", "ret")
    }

    #[test]
    fn the_stack_begins_at_one_distance_from_any_frame() {
        for address in (PAGE_BYTES..2 * PAGE_BYTES).step_by(128) {
            let (frame, function) = (without_provenance_mut(address), stack_pointer_of_caller as _);
            // SAFETY: the function uses no argument.
            let stack = unsafe { call_at_offset(frame, 0, 0, 0, function) };
            assert_eq!(address.wrapping_sub(stack) % PAGE_BYTES, DISTANCE);
        }
    }

    #[test]
    fn the_arguments_and_the_result_pass_unchanged() {
        extern "C" fn digits(frame: *mut Frame, b: usize, c: usize, d: usize) -> usize {
            1000 * frame.addr() + 100 * b + 10 * c + d
        }
        // SAFETY: the function only computes with its arguments.
        let result = unsafe { call_at_offset(without_provenance_mut(1), 2, 3, 4, digits as _) };
        assert_eq!(result, 1234);
    }
}
