/* The kernels that were measured on the reference simulator. Results are in hundredths. */
#include "cases.h"

enum { LINE = 64, KIB = 1024, MIB = 1024 * KIB };

/* Aligned like a DDR row, and never written unless a kernel says so. */
__attribute__((aligned(32 * KIB), used)) char arena[64 * MIB];

#define TIMED_TRIPS(how, finish)                                                                   \
  long start = 0;                                                                                  \
  for (int pass = 0; pass < 2; pass++) {                                                           \
    start = mg_cycles();                                                                           \
    for (int trip = 0; trip < 100; trip++) {                                                       \
      mg_family f = mg_create(mg_allocate(MG_PLACE(a, b), how), nothing);                          \
      finish;                                                                                      \
      mg_detach(f);                                                                                \
    }                                                                                              \
  }                                                                                                \
  return mg_cycles() - start

/* On the b cores from core a. */
CASE(round_trip) { TIMED_TRIPS(MG_SUSPEND | MG_EXACT, mg_sync(f)); }
CASE(exclusive_trip) { TIMED_TRIPS(MG_EXCLUSIVE, mg_sync(f)); }
CASE(balanced_trip) { TIMED_TRIPS(MG_SUSPEND | MG_BALANCED, mg_sync(f)); }
CASE(spawn) { TIMED_TRIPS(MG_SUSPEND, ); }

CASE(trivial_threads) { return run_family(MG_HERE, nothing, 10000, a, 0, 0) / 100; }

__attribute__((aligned(LINE)))
static void link_of_chain(long index) { mg_share(mg_dependent() + index); }

CASE(shared_chain) {
  long start = mg_cycles();
  mg_family f = mg_allocate(MG_INHERIT, MG_SUSPEND);
  mg_set_limit(f, 10000);
  f = mg_create_shared(f, link_of_chain);
  /* The latency of the chain shows only when each thread is waiting for the one before. */
  mg_idle(200);
  mg_put_dependent(f, 0);
  mg_sync(f);
  return mg_get_shared(f) == 9999 * 5000 ? (long)(mg_cycles() - start) / 100 : -1;
}

/* Seven instructions a turn. The loaded word is zero, but the next address waits for it. */
void chase(char *base, long offset, long stride, long mask, long turns);
void compute(long turns);
/* x[k] = q + y[k] * (r * z[k + 10] + t * z[k + 11]) on three arrays of 512 KiB. */
mg_thread livermore;
/* Four stores and four loads in fourteen instructions. */
void spill(long turns);
__asm__(".text\n.balign 64\n"
        "chase: add t0, a0, a1; ld t1, 0(t0); add a1, a1, t1; add a1, a1, a2; and a1, a1, a3\n"
        "  addi a4, a4, -1; bnez a4, chase; ret\n"
        "compute: addi t0, t0, 3; xor t1, t1, t0; add t2, t2, t1; slli t3, t2, 1; sub t1, t1, t3\n"
        "  addi a0, a0, -1; bnez a0, compute; ret\n"
        "livermore: slli a0, a0, 3; lui t0, %hi(arena); add a0, a0, t0; fld f0, 0(a0)\n"
        "  lui t0, 128; add a0, a0, t0; fld f1, 80(a0); fld f2, 88(a0); add a0, a0, t0\n"
        "  fmul.d f1, f1, f3; fmul.d f2, f2, f4; fadd.d f1, f1, f2; fmul.d f0, f0, f1\n"
        "  fadd.d f0, f0, f5; fsd f0, 0(a0); ret\n"
        "spill: sd t0, -8(sp); sd t1, -16(sp); sd t2, -24(sp); sd t3, -32(sp)\n"
        "  ld t0, -8(sp); ld t1, -16(sp); ld t2, -24(sp); ld t3, -32(sp)\n"
        "  addi t4, t4, 1; addi t5, t5, 1; addi t6, t6, 1; addi a1, a1, 1\n"
        "  addi a0, a0, -1; bnez a0, spill; ret\n");

static long time_loads(long stride, long bytes, long turns) {
  long start = mg_cycles();
  chase(arena, 0, stride, bytes - 1, turns);
  return 100 * (mg_cycles() - start) / turns;
}

CASE(warm_loads) {
  time_loads(LINE, a, 1024);
  return time_loads(LINE, a, 8192);
}

CASE(cold_loads) { return time_loads(a * LINE, sizeof arena, 4096); }

static void read_64_kib(long index) { chase(arena, index, LINE, 64 * KIB - 1, 1024); }

CASE(remote_loads) {
  run_family(MG_CORE(mg_cores() - 1), read_64_kib, 1, 1, 0, 0);
  return time_loads(LINE, 64 * KIB, 1024);
}

/* With a copy of the line on the last core if a is set. */
CASE(store_and_fence) {
  if (a) run_family(MG_CORE(mg_cores() - 1), read_64_kib, 1, 1, 0, 0);
  long start = mg_cycles();
  for (int turn = 0; turn < 1000; turn++) {
    *(volatile long *)arena = 0;
    mg_fence();
  }
  return (mg_cycles() - start) / 10;
}

enum { TURNS = 32768 };

/* The threads take turns over consecutive lines. */
static void interleaved_loads(long index) {
  long threads = mg_global(0);
  chase(arena, index * LINE, threads * LINE, mg_global(1) - 1, TURNS / threads);
}

static void arithmetic(long index) {
  (void)index;
  compute(mg_global(0));
}

static void spills(long index) {
  (void)index;
  spill(TURNS / 8);
}

/* IPC of a threads, over b bytes. */
CASE(load_ipc) {
  if (b < MIB) time_loads(LINE, b, 1024);
  return 700 * TURNS / run_family(MG_HERE, interleaved_loads, a, a, a, b);
}

CASE(arithmetic_ipc) { return 700 * TURNS / run_family(MG_HERE, arithmetic, a, a, TURNS / a, 0); }
CASE(spill_ipc) { return 700 * TURNS / run_family(MG_INHERIT, spills, 4 * mg_cores(), 4, 0, 0); }

CASE(arithmetic_cycles) { return 100 * run_family(MG_INHERIT, arithmetic, 4096, 0, 64, 0); }

/* The second pass if a is set. */
CASE(livermore_cycles) {
  if (a) run_family(MG_INHERIT, livermore, 65536, 16, 0, 0);
  return 100 * run_family(MG_INHERIT, livermore, 65536, 16, 0, 0);
}

enum { INCREMENTS = 4096 };
/* In a line that no other core has a copy of. */
#define counter (*(volatile long *)arena)

static void increment(long index) { counter += index + 1; }

static void increment_exclusively(long index) {
  (void)index;
  long sync = mg_global(0);
  mg_family f = mg_create(mg_allocate(MG_CORE(mg_cores() - 1), MG_EXCLUSIVE), increment);
  if (sync) mg_join(f);
  else mg_detach(f);
}

static void increment_carelessly(long index) {
  (void)index;
  counter++;
}

/* From a cores, with sync if b is set; -1 if any increment is lost. */
CASE(exclusive_increments) {
  long cycles = run_family(MG_PLACE(0, a), increment_exclusively, INCREMENTS, 4, b, 0);
  mg_await_idle();
  return counter == INCREMENTS ? 100 * cycles / INCREMENTS : -1;
}

CASE(careless_increments) {
  run_family(MG_INHERIT, increment_carelessly, INCREMENTS, 0, 0, 0);
  return 100 * counter;
}

CASE(plain_allocations) {
  long count = 0;
  while (mg_allocate(MG_HERE, MG_PLAIN)) count++;
  return 100 * count;
}

static void nest(long index) { run_family(MG_HERE, nothing, 1, 1, index, 0); }

CASE(nested_allocations) { return run_family(MG_HERE, nest, 512, a, 0, 0); }
