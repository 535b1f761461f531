/* The kinds of guest code that the benchmark measures. `program.job` selects one of `kinds`. */
#include <math.h>
#include <microgrid.h>
#include <stdio.h>
#include <stdlib.h>

/* Eight for each of 64 cores. */
enum { JOBS = 512 };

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
  for (int turn = 0; turn < 7000; turn++) {
    x = 3.9 * x * (1 - x);
    sum += x;
  }
  results[index] = sum;
}

static inline void scatter(long index, int bits, int turns) {
  unsigned long *table = malloc(sizeof *table << bits), x = index;
  for (int n = 0; n < 1 << bits; n++) table[n] = n;
  for (int turn = 0; turn < turns; turn++) {
    x = x * 6364136223846793005 + 1;
    table[x >> (64 - bits)] += x;
  }
  results[index] = table[0];
  free(table);
}

/* Together, the tables of four cores are half the size of their L2, or four times that size. */
static void in_l2(long index) { scatter(index, 8, 4000); }
static void in_ddr(long index) { scatter(index, 11, 1000); }

static void run_family(mg_place place, mg_thread *code, long count, long block, long global) {
  mg_family f = mg_allocate(place, MG_SUSPEND);
  mg_set_limit(f, count);
  mg_set_block(f, block);
  mg_put_global(f, 0, global);
  mg_join(mg_create(f, code));
}

enum { ROW = 512, PASSES = 4 };

/* Three arrays of 2 MiB, which go through the caches in order. */
static void stream(long index) {
  static double a[JOBS][ROW], b[JOBS][ROW], c[JOBS][ROW];
  for (int pass = 0; pass < PASSES; pass++) {
    long row = (index + pass * 257) % JOBS;
    for (int n = 0; n < ROW; n++) {
      b[row][n] = c[row][n] + 0.1;
      a[row][n] += 0.3 * b[row][n];
    }
  }
  results[index] = a[index][0];
}

/* Every L2 holds the table, so each store goes round the rings. */
static void shared(long index) {
  static volatile unsigned long table[1024];
  unsigned long x = index;
  for (int turn = 0; turn < 2000; turn++) {
    x = x * 6364136223846793005 + 1;
    table[x >> 54] += x;
  }
}

static int ascending(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Branching code that does not fit the instruction cache. */
static void library(long index) {
  double values[32];
  for (int n = 0; n < 32; n++) values[n] = sin(index + n) * exp(n * 0.1) + log(index + n + 1);
  qsort(values, 32, sizeof *values, ascending);
  char text[32];
  for (int n = 0; n < 32; n += 4) {
    snprintf(text, sizeof text, "%g", values[n]);
    results[index] += strtod(text, NULL);
  }
}

enum { CLUSTER = 4, BATCH = 256, BATCHES = 1024 };

struct slot {
  unsigned long key, value, done;
};

struct batch {
  struct slot in[BATCH], out[BATCH];
};

__attribute__((noipa)) static void emit(struct slot *to, unsigned long key, unsigned long value) {
  *to = (struct slot){key, value, 1};
}

__attribute__((noipa)) static unsigned long box(unsigned long x, unsigned long turns) {
  while (turns--) {
    x ^= x << 13;
    x ^= x >> 7;
    x ^= x << 17;
  }
  return x;
}

/* A thread of about 100 instructions, which calls a box and emits its result. */
static void record(long index) {
  struct batch *batch = (struct batch *)mg_global(0);
  struct slot *in = &batch->in[index];
  emit(&batch->out[index], in->key, box(in->value, 6 + in->key % 4));
  in->done = 1;
}

/* A thread of about 15 instructions. */
static void tiny_record(long index) {
  struct batch *batch = (struct batch *)mg_global(0);
  batch->out[index].value += batch->in[index].key + batch->in[index].value;
}

/* Runs batches on one cluster, each as a family with a thread for each record. */
static void feed_cluster(long cluster) {
  struct batch *batch = malloc(sizeof *batch);
  for (long n = 0; n < BATCH; n++) batch->in[n] = (struct slot){n * n / 7, n + cluster, 0};
  for (long n = 0; n < BATCHES * CLUSTER / mg_cores(); n++)
    run_family(MG_PLACE(cluster * CLUSTER, CLUSTER), (mg_thread *)mg_global(0), BATCH, 4, (long)batch);
  results[cluster] = batch->out[BATCH - 1].value;
}

static void jobs(mg_thread *job) { run_family(MG_INHERIT, job, JOBS, 8, 0); }

static void batches(mg_thread *thread) {
  run_family(MG_INHERIT, feed_cluster, mg_cores() / CLUSTER, 1, (long)thread);
}

/* The same work on any chip, whose other cores stay idle. */
static void on_four_cores(mg_thread *job) { run_family(MG_PLACE(0, 4), job, JOBS / 2, 8, 0); }

static void nothing(mg_thread *job) { (void)job; }

int main(void) {
  static const struct {
    void (*run)(mg_thread *);
    mg_thread *thread;
  } kinds[] = {
      {jobs, integer}, {jobs, floating}, {jobs, in_l2}, {jobs, in_ddr}, {jobs, stream},
      {jobs, shared}, {jobs, library}, {batches, record}, {batches, tiny_record},
      {on_four_cores, in_l2}, {nothing, NULL},
  };
  long kind = mg_parameter("program.job"), sum = 0;
  kinds[kind].run(kinds[kind].thread);
  for (int n = 0; n < JOBS; n++) sum ^= results[n];
  printf("%ld\n", sum);
  return 0;
}
