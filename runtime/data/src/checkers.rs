//! Detects the memory checkers, which see the misuse of a field only if it is a block of `malloc`'s.

/// Whether the program runs under valgrind or AddressSanitizer.
#[cfg(target_arch = "x86_64")]
pub(crate) fn is_present() -> bool {
    under_valgrind() || has_address_sanitizer()
}

#[cfg(not(target_arch = "x86_64"))]
pub(crate) fn is_present() -> bool {
    false
}

/// Valgrind's `RUNNING_ON_VALGRIND` client request.
#[cfg(target_arch = "x86_64")]
fn under_valgrind() -> bool {
    let request: [u64; 6] = [0x1001, 0, 0, 0, 0, 0];
    let mut answer = 0u64;
    // SAFETY: the rotations add up to two full turns, so a real processor changes only its flags.
    unsafe {
        std::arch::asm!(
            "rol rdi, 3", "rol rdi, 13", "rol rdi, 61", "rol rdi, 51", "xchg rbx, rbx",
            in("rax") &request, inout("rdx") answer, options(nostack, readonly),
        );
    }
    answer != 0
}

/// Takes the address of one of the sanitizer's functions by a weak reference, for which stable Rust has no syntax.
#[cfg(target_arch = "x86_64")]
fn has_address_sanitizer() -> bool {
    let address: usize;
    // SAFETY: this only reads the symbol's entry in the global offset table, which is null without the sanitizer.
    unsafe {
        std::arch::asm!(
            ".weak __asan_init",
            "mov {}, qword ptr [rip + __asan_init@GOTPCREL]",
            out(reg) address, options(pure, nostack, readonly, preserves_flags),
        );
    }
    address != 0
}
