/* Programs whose statistics can be worked out by hand. */
#include "cases.h"

/* Exactly 2 * turns + 1 instructions. */
void spin(long turns);
__asm__(".text\n.type spin, @function\n"
        "spin: addi a0, a0, -1; bnez a0, spin; ret\n.size spin, . - spin");

enum { PAUSE = 100000 };

__attribute__((noipa)) void latecomer(long index) { (void)index; }

static void invite(long index) {
  (void)index;
  mg_idle(PAUSE);
  run_family(MG_CORE(0), latecomer, 1, 0, 0, 0);
}

/* A thread starts on core 0 while main waits there: for all to end, for a sync, or for time. */
CASE(interrupted) {
  if (a == 1) return run_family(MG_CORE(1), invite, 1, 0, 0, 0);
  mg_try_spawn(1, invite, 0, 0);
  if (a == 0) mg_await_idle();
  if (a == 2) mg_idle(2 * PAUSE);
  return 0;
}

enum { LINE = 64, LINES = 4096 };
static volatile char lines[LINES][LINE] __attribute__((aligned(LINE)));

static void write_line(long index) { lines[index][0] = 1; }
static void read_line(long index) { (void)lines[index * mg_global(0) % LINES][0]; }

/* Each thread ends with a store that misses, and its successor has to wait for that. */
CASE(last_stores) { return run_family(MG_HERE, write_line, LINES, 1, 0, 0); }

/* Core 5 reads every a-th line of a table that no cache holds. */
CASE(strided) {
  run_family(MG_CORE(5), read_line, 1, 0, 0, 0);
  mg_region_begin();
  run_family(MG_CORE(5), read_line, LINES / a, 0, a, 0);
  mg_region_end();
  return 0;
}

MG_SECTION(section, a, b) { return 0; }

static void busy(long index) {
  (void)index;
  spin(mg_global(0));
}

/* Two stretches with 100 and 300 turns on each core, amid other work. The second has another in it. */
CASE(regions) {
  mg_exclusive(1, section, 0, 0);
  run_family(MG_INHERIT, busy, 40, 0, 1000, 0);
  mg_region_begin();
  long cycles = run_family(MG_INHERIT, busy, 4, 0, 100, 0);
  mg_region_end();
  mg_idle(PAUSE);
  mg_region_begin();
  mg_region_begin();
  mg_region_end();
  cycles += run_family(MG_INHERIT, busy, 4, 0, 300, 0);
  if (a == 0) mg_region_end();
  spin(5000);
  return cycles;
}

CASE(unmatched) {
  mg_region_end();
  return 0;
}
