/* The clusters of cores, and the room that they have for jobs.
 *
 * A job takes the same number of threads on each core of its cluster. A cluster's *level* is the
 * number that are free, and a job goes to a cluster of the highest level.
 */
#include "runtime.h"

enum {
  /* Clusters of one core balance best, but the scheduler's work grows with their number. A chip
   * with more cores than this has half this many clusters. */
  MAX_CLUSTERS = 64,
  MAX_BLOCK = 32,
  /* A section shares the pipeline with every thread of its core. So on a chip with at least this
   * many cores, the scheduler's core gets no jobs. */
  CORES_FOR_RESERVE = 32,
  REGISTERS_PER_THREAD = 32,
  /* A thread's first job loads its stack and allocator from DDR, which on a large chip takes longer
   * than a short run. Such a chip therefore begins with two threads on each core, which keep it
   * busy. It does so for WARM_UP_FACTOR times the square of its cores in cycles, a formula fitted
   * to runs on 128 to 1,024 cores. */
  FIRST_BLOCK = 2,
  WARM_UP_FACTOR = 2,
};

static struct {
  /* For each level, a bit mask of the clusters at that level. No cluster is above level
   * `highest`. */
  word at_level[MAX_BLOCK + 1];
  long highest;
  struct cluster {
    int first_core, cores, threads, entries;
  } all[MAX_CLUSTERS];
} clusters;

static inline long level_of(const struct cluster *cluster) {
  return cluster->entries > 0 ? cluster->threads : 0;
}

/* Adds to a cluster's free threads and family entries. Negative numbers take them. */
static inline void change_room(long number, long threads, long entries) {
  struct cluster *cluster = &clusters.all[number];
  clusters.at_level[level_of(cluster)] &= ~(1ul << number);
  cluster->threads += threads;
  cluster->entries += entries;
  clusters.at_level[level_of(cluster)] |= 1ul << number;
  clusters.highest = max(clusters.highest, level_of(cluster));
}

/* Counts trailing zeros with a de Bruijn sequence, since the processor has no instruction for it.
 * open_clusters fills the table. */
#define DE_BRUIJN 0x03f79d71b4cb0a89ul
static uint8_t bit_numbers[64];
static inline long lowest_bit(word bits) { return bit_numbers[(bits & -bits) * DE_BRUIJN >> 58]; }

/* Returns the number of the cluster with the most free threads, or -1 if none has room. */
static inline long freest_cluster(void) {
  while (clusters.highest && !clusters.at_level[clusters.highest]) clusters.highest--;
  return clusters.highest ? lowest_bit(clusters.at_level[clusters.highest]) : -1;
}

/* Returns the core for the leader of a cluster's next job. Concurrent jobs get different cores, and
 * later jobs reuse those, whose caches are warm. */
static inline long next_core(long number) {
  const struct cluster *cluster = &clusters.all[number];
  return cluster->first_core + (chip.block - cluster->threads) % cluster->cores;
}

static void open_clusters(void) {
  chip.cores = mg_cores();
  chip.cluster_cores = chip.cores > MAX_CLUSTERS ? 2 * chip.cores / MAX_CLUSTERS : 1;
  long threads = mg_parameter("core.threads");
  threads = min(threads, mg_parameter("core.registers") / REGISTERS_PER_THREAD);
  /* The exclusive place keeps one entry of each table, and core 0 also runs the main thread. */
  long entries = min(threads, mg_parameter("core.families")) - 1;
  chip.full_block = min(min(mg_parameter("program.walkers"), MAX_BLOCK), max(1, threads - 3));
  chip.block = chip.cores > MAX_CLUSTERS ? min(chip.full_block, FIRST_BLOCK) : chip.full_block;

  long all = chip.cores / chip.cluster_cores, reserved = chip.cores >= CORES_FOR_RESERVE;
  chip.threads = (chip.cores - reserved) * chip.block;
  for (long number = 0; number < all; number++) {
    /* The cluster with core 0 gets the last number, so that it is chosen last. */
    long first_core = (number + 1) % all * chip.cluster_cores, cores = chip.cluster_cores;
    if (!first_core && reserved) {
      first_core++;
      cores--;
    }
    bit_numbers[DE_BRUIJN << number >> 58] = number;
    clusters.all[number] = (struct cluster){.first_core = first_core, .cores = cores};
    if (cores) change_room(number, chip.block, entries - !first_core);
  }
}

/* Takes the remaining threads of each core into use once the warm-up is over. */
static inline void warm_up(word now) {
  long more = chip.full_block - chip.block;
  if (LIKELY(!more) || now < (word)(WARM_UP_FACTOR * chip.cores * chip.cores)) return;
  chip.threads = chip.threads / chip.block * chip.full_block;
  chip.block = chip.full_block;
  for (long number = 0; number < chip.cores / chip.cluster_cores; number++)
    change_room(number, more, 0);
}
