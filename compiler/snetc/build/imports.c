/* Stubs through which the runtime calls the C library: `snet_libc_free` for `free`, and so on.

   A plain reference would bind to a box called `free`. A versioned one would not, but GNU ld cannot
   resolve it when a sanitizer or a shared allocator also defines the name. So the first call looks
   every name up among the dynamic symbols, where boxes are hidden and interposers come first. A
   constructor would be too late, since other libraries' constructors may already make fields. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>

#include "imports.h"

/* Defines IMPORTS(X), which applies X to each name. */
#include "import_names.h"

__asm__(".pushsection .text\n"
        ".globl snet_libc_hook_then_jump; .hidden snet_libc_hook_then_jump\n"
        ".type snet_libc_hook_then_jump, @function\n"
        "snet_libc_hook_then_jump: .cfi_startproc\n"
        ".irp r, rax, rdi, rsi, rdx, rcx, r8, r9, r11; push %\\r; .cfi_adjust_cfa_offset 8; .endr\n"
        "sub $136, %rsp; .cfi_adjust_cfa_offset 136\n"
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7; movaps %xmm\\n, 16 * \\n(%rsp); .endr\n"
        "call *%r10\n"
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7; movaps 16 * \\n(%rsp), %xmm\\n; .endr\n"
        "add $136, %rsp; .cfi_adjust_cfa_offset -136\n"
        ".irp r, r11, r9, r8, rcx, rdx, rsi, rdi, rax; pop %\\r; .cfi_adjust_cfa_offset -8; .endr\n"
        "jmp *(%r11)\n"
        ".cfi_endproc; .size snet_libc_hook_then_jump, . - snet_libc_hook_then_jump\n"
        ".popsection");

/* A slot starts out with the address of code that fills all slots, and then jumps through it. */
#define STUB(name)                                                                                 \
    __asm__(".pushsection .text\n"                                                                 \
            ".globl snet_libc_" #name "; .hidden snet_libc_" #name "\n"                            \
            ".type snet_libc_" #name ", @function; .p2align 4\n"                                   \
            "snet_libc_" #name ": .cfi_startproc; jmp *slot_" #name "(%rip)\n"                     \
            "1: lea slot_" #name "(%rip), %r11; lea fill_slots(%rip), %r10\n"                      \
            "jmp snet_libc_hook_then_jump\n"                                                       \
            ".cfi_endproc; .size snet_libc_" #name ", . - snet_libc_" #name "\n"                   \
            ".popsection; .pushsection .data; .p2align 3\n"                                        \
            "slot_" #name ": .quad 1b; .popsection");                                              \
    extern HIDDEN void *slot_##name;
IMPORTS(STUB)

/* Without a reference to it, a linker would drop the allocator of `-ljemalloc` as unneeded. */
__attribute__((used)) static void *(*const keep_allocator)(size_t, size_t) = calloc;

static void fill(void **slot, const char *name)
{
    void *function = dlsym(RTLD_DEFAULT, name);
    __atomic_store_n(slot, snet_tsan_import(name, function), __ATOMIC_RELEASE);
}

/* Threads that get here together store the same values. */
__attribute__((used)) static void fill_slots(void)
{
#define FILL(name) fill(&slot_##name, #name);
    IMPORTS(FILL)
}
