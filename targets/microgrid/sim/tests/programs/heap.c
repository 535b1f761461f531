/* Allocates on some cores and frees on others. */
#include <assert.h>
#include <stdlib.h>

#include "cases.h"

enum { ROUNDS = 100, ROUND_BYTES = 200000, MOST_BLOCKS = 1000, SHARE = 50, THREADS = 4 * 16 };

static long *blocks[MOST_BLOCKS], block_bytes, block_count;

MG_SECTION(allocate_all, round, unused) {
  for (long n = 0; n < block_count; n++) {
    blocks[n] = malloc(block_bytes);
    assert(blocks[n]);
    blocks[n][0] = blocks[n][block_bytes / sizeof(long) - 1] = round * MOST_BLOCKS + n;
  }
  return 0;
}

MG_SECTION(free_all, round, unused) {
  for (long n = 0; n < block_count; n++) {
    assert(blocks[n][0] == round * MOST_BLOCKS + n && blocks[n][block_bytes / sizeof(long) - 1] == blocks[n][0]);
    free(blocks[n]);
  }
  return 0;
}

static void allocator(long index) { allocate_all_body(mg_global(0), index); }
static void freer(long index) { free_all_body(mg_global(0), index); }

/* Blocks of `a` bytes go from core 2 to core 5. With bit 0 of `b` a section allocates them, and with bit 1
 * a section frees them. Gives the bytes that were allocated in all. */
CASE(hand_over) {
  block_bytes = a, block_count = ROUND_BYTES / a;
  for (long round = 0; round < ROUNDS; round++) {
    if (b & 1) mg_exclusive_void(2, allocate_all, round, 0);
    else run_family(MG_CORE(2), allocator, 1, 1, round, 0);
    if (b & 2) mg_exclusive_void(5, free_all, round, 0);
    else run_family(MG_CORE(5), freer, 1, 1, round, 0);
  }
  return ROUNDS * block_count * block_bytes;
}

static long *owned[THREADS * SHARE];

MG_SECTION(allocate_one, bytes, unused) { return (long)malloc(bytes); }

static void take_share(long thread) {
  for (long n = 0; n < SHARE; n++) {
    long words = 2 + (thread * 31 + n * 97) % 3000;
    long bytes = words * sizeof(long);
    long *block = thread % 4 ? malloc(bytes) : (long *)mg_exclusive(0, allocate_one, bytes, 0);
    assert(block);
    block[0] = words, block[1] = block[words - 1] = thread * SHARE + n;
    owned[thread * SHARE + n] = block;
  }
}

static int by_address(const void *a, const void *b) {
  return (*(long *const *)a > *(long *const *)b) - (*(long *const *)a < *(long *const *)b);
}

/* Threads, and sections at core 0, make the heap grow at the same time. Gives how many blocks overlap. */
CASE(grow_together) {
  run_family(MG_INHERIT, take_share, THREADS, 4, 0, 0);
  long **all = owned, overlaps = 0;
  for (long n = 0; n < THREADS * SHARE; n++) assert(all[n][1] == n && all[n][all[n][0] - 1] == n);
  qsort(all, THREADS * SHARE, sizeof *all, by_address);
  for (long n = 1; n < THREADS * SHARE; n++) overlaps += all[n - 1] + all[n - 1][0] >= all[n];
  return overlaps;
}
