/* One case for each thing that a program can do wrong. */
#include <assert.h>
#include <stdlib.h>

#include "cases.h"

static mg_family here(void) { return mg_allocate(MG_HERE, MG_SUSPEND); }

static void reads(long index) { (void)((volatile long *)mg_global(0))[index]; }

CASE(load) { return run_family(MG_CORE(3), reads, 1, 1, a, 0); }
CASE(store) { return *(volatile long *)a = 1; }
CASE(constant) { return *(volatile char *)"text" = 1; }
CASE(jump) { return ((long (*)(void))a)() + 1; }
CASE(trap) { __builtin_trap(); }
CASE(assertion) { return assert(a == 1), 0; }
CASE(atomic) { return __atomic_add_fetch((long *)&cases, 1, __ATOMIC_RELAXED); }

#define CASE_OF_ASSEMBLY(name, text)                                                               \
  CASE(name) {                                                                                     \
    __asm__ volatile(text : : : "a0", "a7");                                                       \
    return 0;                                                                                      \
  }
CASE_OF_ASSEMBLY(illegal, ".word 0xffffffff")
CASE_OF_ASSEMBLY(compressed, ".word 0x45014501")
CASE_OF_ASSEMBLY(rounding, "fsrmi 5; fadd.d f0, f0, f0")
CASE_OF_ASSEMBLY(service, "li a7, 999; ecall")

static __attribute__((noipa)) long bottomless(long n) {
  volatile long frame = n;
  return n < 0 ? 0 : bottomless(n + 1) + frame;
}
CASE(overflow) { return bottomless(0); }

static void writes_directly(long index) { __asm__ volatile("li a7, 64; ecall" : "+r"(index) : : "a7"); }
CASE(remote_io) { return run_family(MG_CORE(1), writes_directly, 1, 1, 0, 0); }
CASE(bad_buffer) { return mg_send(cases, -1), 0; }

CASE(place) { return mg_allocate(MG_CORE(a), MG_PLAIN); }
CASE(no_family) { return mg_create(0, nothing); }
CASE(no_code) { return mg_create(here(), (mg_thread *)a); }
CASE(twice) { return mg_create(mg_create(here(), nothing), nothing); }
CASE(late_limit) { return mg_set_limit(mg_create(here(), nothing), 2), 0; }
CASE(zero_step) { return mg_set_step(here(), 0), 0; }
CASE(early_sync) { return mg_sync(here()), 0; }
CASE(early_get) { return mg_get_shared(here()); }
CASE(no_shared) { return mg_share(1), 0; }

CASE(stale) {
  mg_family f = mg_create(here(), nothing);
  mg_detach(f);
  mg_sync(f);
  return 0;
}

CASE(unwritten) {
  mg_family f = mg_create_shared(here(), nothing);
  mg_sync(f);
  return mg_get_shared(f);
}

CASE(put_twice) {
  mg_family f = here();
  mg_put_global(f, 1, 1);
  if (a) mg_put_global(f, 1, 2);
  return mg_create_shared(f, nothing);
}

/* Publishes a store through a global, with a fence before it if a is set. */
CASE(unfenced) {
  static long far_away[4096];
  mg_family f = mg_create(mg_allocate(MG_CORE(1), MG_PLAIN), reads);
  mg_idle(1000);
  far_away[2048] = 1;
  if (a) mg_fence();
  mg_put_global(f, 0, &far_away[2048]);
  mg_sync(f);
  return 0;
}

MG_SECTION(reenters, core, unused) { return mg_exclusive(core, nothing, 0, 0); }
CASE(self_exclusion) { return mg_exclusive(2, reenters, 2, 0); }

CASE(forgotten_detach) {
  mg_sync(mg_create(mg_allocate(MG_CORE(1), MG_EXCLUSIVE), nothing));
  return mg_exclusive(1, nothing, 0, 0);
}

CASE(forgotten_put) {
  mg_family f = here();
  mg_set_limit(f, 5);
  mg_detach(mg_create(f, reads));
  mg_await_idle();
  return 0;
}

CASE(full_table) {
  for (;;) mg_wait_for(here());
  return 0;
}

CASE(runaway) {
  for (;;) __asm__ volatile("");
  return 0;
}
