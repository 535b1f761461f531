/* 2,048 equal jobs of about 100,000 instructions, eight at a time on each core. */
#include <microgrid.h>
#include <stdlib.h>

enum { JOBS = 2048 };

static volatile long results[JOBS];

static void integer(long index) {
  unsigned long x = index + 1;
  for (int turn = 0; turn < 12500; turn++) {
    x ^= x << 13;
    x ^= x >> 7;
    x ^= x << 17;
  }
  results[index] = x;
}

static void floating(long index) {
  double x = 0.1 + index * 1e-4, sum = 0;
  for (int turn = 0; turn < 14300; turn++) {
    x = 3.9 * x * (1 - x);
    sum += x;
  }
  results[index] = sum;
}

static inline void scatter(long index, int bits) {
  unsigned long *table = malloc(sizeof *table << bits), x = index;
  for (int n = 0; n < 1 << bits; n++) table[n] = n;
  for (int turn = 0; turn < 9000; turn++) {
    x = x * 6364136223846793005 + 1;
    table[x >> (64 - bits)] += x;
  }
  results[index] = table[0];
  free(table);
}

/* Together, the tables of four cores are half the size of their L2, or eight times that size. */
static void in_l2(long index) { scatter(index, 8); }
static void in_ddr(long index) { scatter(index, 12); }

int main(void) {
  mg_thread *const jobs[] = {integer, floating, in_l2, in_ddr};
  mg_family f = mg_allocate(MG_INHERIT, MG_SUSPEND);
  mg_set_limit(f, JOBS);
  mg_set_block(f, 8);
  mg_sync(mg_create(f, jobs[mg_parameter("program.job")]));
  return 0;
}
