/* What the parts of the C library's glue share. */
#ifndef MG_INTERNAL_H
#define MG_INTERNAL_H

#include "microgrid.h"

enum {
  MG_UNLINKAT = 35,
  MG_OPENAT = 56,
  MG_CLOSE = 57,
  MG_LSEEK = 62,
  MG_READ = 63,
  MG_WRITE = 64,
  MG_EXIT = 94,
  MG_BRK = 214,
  MG_SEND = 1024,
  MG_RECEIVE,
  MG_IDLE,
  MG_AWAIT_IDLE,
  MG_PARAMETER,
  MG_ABORT,
};

/* Returns once the service has completed. */
MG_INLINE long mg_ecall(long number, long a, long b, long c) {
  register long a0 __asm__("a0") = a, a1 __asm__("a1") = b, a2 __asm__("a2") = c;
  register long a7 __asm__("a7") = number;
  __asm__ volatile("ecall\n\tmv x0, a0" : "+r"(a0) : "r"(a1), "r"(a2), "r"(a7) : "memory");
  return a0;
}

/* The main thread calls this before anything allocates. */
void mg_open_heap(void);

/* Runs a section at core 0's exclusive place, which the caller may be holding already. */
#define MG_SERVE(section, a, b)                                                                    \
  (mg_is_exclusive() && mg_core() == 0 ? section##_body((long)(a), (long)(b))                      \
                                       : mg_exclusive(0, section, (long)(a), (long)(b)))

#endif
