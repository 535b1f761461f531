/* What imports.c and tsan.c share. */

#define HIDDEN __attribute__((visibility("hidden")))

/* `snet_libc_hook_then_jump` is for machine code. It calls the function in r10 with all argument
   registers saved, and then jumps to the address that r11 points at. */

/* What the runtime should call for the C library's `name`, whose address is `function`. */
HIDDEN void *snet_tsan_import(const char *name, void *function);
