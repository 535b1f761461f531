/* The support functions that g++ calls in code without exceptions and run-time types. The toolchain
 * has no libsupc++.
 *
 * The operators have their mangled names, and are weak because a program may replace them.
 */
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/lock.h>

#include "mg_internal.h"

#define REPLACEABLE __attribute__((weak))

__attribute__((noreturn)) static void end_cxx_program(const char *why) {
  fputs(why, stderr);
  abort();
}

static void *or_bad_alloc(void *block) {
  if (!block) end_cxx_program("operator new: out of memory\n");
  return block;
}

/* `new` and `delete`, each also with an alignment. The other forms call these, as the standard requires. */
REPLACEABLE void *_Znwm(size_t size) { return or_bad_alloc(malloc(size)); }
REPLACEABLE void *_ZnwmSt11align_val_t(size_t size, size_t to) { return or_bad_alloc(memalign(to, size)); }
REPLACEABLE void _ZdlPv(void *block) { free(block); }
REPLACEABLE void _ZdlPvSt11align_val_t(void *block, size_t to) { (void)to, free(block); }

/* `new[]` and `delete[]`. */
REPLACEABLE void *_Znam(size_t size) { return _Znwm(size); }
REPLACEABLE void *_ZnamSt11align_val_t(size_t size, size_t to) { return _ZnwmSt11align_val_t(size, to); }
REPLACEABLE void _ZdaPv(void *block) { _ZdlPv(block); }
REPLACEABLE void _ZdaPvSt11align_val_t(void *block, size_t to) { _ZdlPvSt11align_val_t(block, to); }

/* Sized `delete` and `delete[]`. */
REPLACEABLE void _ZdlPvm(void *block, size_t size) { (void)size, _ZdlPv(block); }
REPLACEABLE void _ZdaPvm(void *block, size_t size) { (void)size, _ZdaPv(block); }
REPLACEABLE void _ZdlPvmSt11align_val_t(void *block, size_t size, size_t to) {
  (void)size, _ZdlPvSt11align_val_t(block, to);
}
REPLACEABLE void _ZdaPvmSt11align_val_t(void *block, size_t size, size_t to) {
  (void)size, _ZdaPvSt11align_val_t(block, to);
}

REPLACEABLE void __cxa_throw_bad_array_new_length(void) { end_cxx_program("operator new: bad array length\n"); }
REPLACEABLE void __cxa_pure_virtual(void) { end_cxx_program("a pure virtual function was called\n"); }
REPLACEABLE void __cxa_deleted_virtual(void) { end_cxx_program("a deleted virtual function was called\n"); }

/* Held while a local static is initialised. It is recursive, so one initialiser may reach another. */
static struct __lock initialiser_lock;

REPLACEABLE int __cxa_guard_acquire(unsigned long *guard) {
  __retarget_lock_acquire(&initialiser_lock);
  if (!mg_peek(guard)) return 1;
  __retarget_lock_release(&initialiser_lock);
  return 0;
}

/* Compiled code reads the guard's first byte without the lock, so the object must be visible first. */
REPLACEABLE void __cxa_guard_release(unsigned long *guard) {
  mg_fence();
  mg_poke(guard, 1);
  __retarget_lock_release(&initialiser_lock);
}
