/* What the family instructions mean. */
#include <setjmp.h>
#include <time.h>
#include <unistd.h>

#include "cases.h"

static long seen[1024];

static long total(void) {
  long sum = 0;
  for (int n = 0; n < 1024; n++) sum += seen[n];
  return sum;
}

static void append_digit(long index) { mg_share(10 * mg_dependent() + index + mg_global(0)); }

/* The digits from 5 on in steps of a - 10, up to b. The channels are put after the create. */
CASE(digits) {
  mg_family f = mg_allocate(MG_INHERIT, MG_SUSPEND);
  mg_set_start(f, 4);
  mg_set_step(f, a - 10);
  mg_set_limit(f, b - 1);
  f = mg_create_shared(f, append_digit);
  mg_idle(500);
  mg_put_dependent(f, 7);
  mg_put_global(f, 0, 1);
  mg_sync(f);
  return mg_get_shared(f);
}

static void note_core(long index) { seen[index] = mg_core(); }

/* The cores of ten threads on cores 4 to 7, as digits; core a is full if it is set. */
CASE(distribution) {
  while (a && mg_allocate(MG_CORE(a), MG_PLAIN)) {}
  run_family(MG_PLACE(4, 4), note_core, 10, 0, 0, 0);
  long digits = 0;
  for (int n = 0; n < 10; n++) digits = 10 * digits + seen[n];
  return digits;
}

/* How many contexts core 4 has after an exact allocation has failed on core 6. */
CASE(failed_exact) {
  while (mg_allocate(MG_CORE(6), MG_PLAIN)) {}
  if (mg_allocate(MG_PLACE(4, 4), MG_EXACT)) return -1;
  mg_detach(mg_allocate(MG_CORE(4), MG_PLAIN));
  mg_idle(100);
  long count = 0;
  while (mg_allocate(MG_CORE(4), MG_PLAIN)) count++;
  return count;
}

CASE(balanced) {
  for (long core = 0; core < 8; core++)
    if (core != a) mg_wait_for(mg_allocate(MG_CORE(core), MG_PLAIN));
  mg_sync(mg_create(mg_allocate(MG_PLACE(0, 8), MG_BALANCED), note_core));
  return seen[0];
}

static void break_at_five(long index) {
  if (index == 5) mg_break();
  mg_idle(100);
  seen[index] = 1;
}

CASE(broken) {
  run_family(MG_INHERIT, break_at_five, 1024, 1, 0, 0);
  return total();
}

static void nap(long index) {
  (void)index;
  long n = mg_global(0);
  usleep(mg_global(1));
  seen[n] = n;
}

CASE(spawned) {
  for (long n = 0; n < 1024; n++)
    while (!mg_try_spawn(n % mg_cores(), nap, n, 3)) {}
  mg_await_idle();
  return total();
}

MG_SECTION(append, digit, unused) { return seen[0] = 10 * seen[0] + digit; }

CASE(sections_in_order) {
  for (long digit = 1; digit < 9; digit++) mg_exclusive_detached(3, append, digit, 0);
  return mg_exclusive(3, append, 9, 0);
}

/* Milliseconds, by the guest's clock, for a threads to sleep a minute each. */
CASE(sleepers) {
  run_family(MG_INHERIT, nap, a, 0, 0, 60000000);
  return clock() / (CLOCKS_PER_SEC / 1000);
}

static __attribute__((noipa)) long depth(long n) {
  volatile char frame[1000];
  frame[0] = 1;
  return n ? depth(n - 1) + frame[0] : 0;
}

static void recurse(long index) { seen[index] = depth(1000); }

CASE(deep_stacks) {
  run_family(MG_INHERIT, recurse, 8, 0, 0, 0);
  return total();
}

/* Exactly 2 * turns + 1 instructions. */
void spin(long turns);
__asm__(".text\n.type spin, @function\n"
        "spin: addi a0, a0, -1; bnez a0, spin; ret\n.size spin, . - spin");

static jmp_buf escape;

__attribute__((noipa)) void inner(long turns) { spin(turns); }
__attribute__((noipa)) void leaps(void) { longjmp(escape, 1); }

__attribute__((noipa)) void outer(long index) {
  inner(300);
  spin(100);
  seen[index] = 1;
}

CASE(profiled) {
  run_family(MG_INHERIT, outer, 10, 0, 0, 0);
  if (!setjmp(escape)) leaps();
  spin(5000);
  for (int n = 0; n < 5; n++) mg_exclusive(2, append, 0, 0);
  return 0;
}
