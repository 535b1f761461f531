/* Lanes, and the delivery of chunks to them. Part of the scheduler.
 *
 * A lane exists while it has input or pieces. A station whose lanes have no key has a single one,
 * which is never freed.
 */
#include "runtime.h"

/* The lanes that may have work which can start. */
static struct link ready_lanes = {&ready_lanes, &ready_lanes};

static inline word key_length(const struct station *station) {
  return station->lane_stars + station->has_buckets;
}

static inline long compare_keys(const uint32_t *a, const uint32_t *b, word length) {
  for (word n = 0; n < length; n++)
    if (a[n] != b[n]) return (long)a[n] - b[n];
  return 0;
}

/* Makes the lane with the key, or else one of its neighbours, the root of a tree that is not empty.
 * Returns the comparison of the key with the new root's. */
static long splay(struct lane **tree, const uint32_t *key, word length) {
  struct lane *lowers = NULL, *highers = NULL, **lower_end = &lowers, **higher_end = &highers;
  struct lane *root = *tree, *child;
  long order;
  while ((order = compare_keys(key, root->key, length))) {
    if (order < 0) {
      if ((child = root->lower) && compare_keys(key, child->key, length) < 0) {
        root->lower = child->higher;
        child->higher = root;
        root = child;
      }
      if (!root->lower) break;
      *higher_end = root;
      higher_end = &root->lower;
      root = root->lower;
    } else {
      if ((child = root->higher) && compare_keys(key, child->key, length) > 0) {
        root->higher = child->lower;
        child->lower = root;
        root = child;
      }
      if (!root->higher) break;
      *lower_end = root;
      lower_end = &root->higher;
      root = root->higher;
    }
  }
  *lower_end = root->lower;
  *higher_end = root->higher;
  root->lower = lowers;
  root->higher = highers;
  *tree = root;
  return order;
}

__attribute__((noinline)) static struct lane *find_lane(struct station *station,
                                                        const uint32_t *stages, uint32_t bucket) {
  struct queue *queue = station->queue;
  word length = key_length(station);
  uint32_t key[station->lane_stars + 1];
  copy_stages(key, stages, station->lane_stars);
  key[station->lane_stars] = bucket;
  long order = queue->lanes ? splay(&queue->lanes, key, length) : 0;
  struct lane *root = queue->lanes;
  if (root && !order) return root;

  struct lane *lane = SNetMemAlloc(sizeof *lane + length * sizeof *key);
  *lane = (struct lane){.station = station};
  init_link(&lane->link);
  init_link(&lane->order);
  init_link(&lane->pending);
  copy_stages(lane->key, key, length);
  if (order < 0) {
    lane->lower = root->lower;
    lane->higher = root;
    root->lower = NULL;
  }
  if (order > 0) {
    lane->higher = root->higher;
    lane->lower = root;
    root->higher = NULL;
  }
  return queue->lanes = lane;
}

static inline struct lane *lane_of(struct station *station, const uint32_t *stages,
                                   uint32_t bucket) {
  struct lane *only = key_length(station) ? NULL : station->queue->lanes;
  return only ? only : find_lane(station, stages, bucket);
}

/* Whether the station has a lane at these stages or deeper. */
static bool has_lane_from(struct station *station, const uint32_t *stages) {
  struct lane **tree = &station->queue->lanes;
  return *tree && (splay(tree, stages, station->lane_stars) <= 0 || (*tree)->higher);
}

/* Returns a lane of the same instance of a star at a later stage, or null. */
static struct lane *later_stage(const struct lane *lane) {
  word last = lane->station->lane_stars - 1;
  uint32_t key[last + 1];
  copy_stages(key, lane->key, last + 1);
  key[last]++;
  struct lane **tree = &lane->station->queue->lanes;
  if (splay(tree, key, last + 1) > 0) {
    if (!*(tree = &(*tree)->higher)) return NULL;
    splay(tree, key, last + 1);
  }
  return compare_keys((*tree)->key, key, last) ? NULL : *tree;
}

__attribute__((noinline)) static void remove_lane(struct lane *lane) {
  struct queue *queue = lane->station->queue;
  word length = key_length(lane->station);
  splay(&queue->lanes, lane->key, length);
  if ((queue->lanes = lane->lower)) {
    splay(&queue->lanes, lane->key, length);
    queue->lanes->higher = lane->higher;
  } else {
    queue->lanes = lane->higher;
  }
  remove_link(&lane->link);
  free(lane);
  move_links(&ready_lanes, &queue->blocked_lanes);
}

static inline bool has_work(const struct lane *lane) {
  return lane->records || !is_empty(&lane->pending);
}

static inline void wake(struct lane *lane) {
  if (!is_linked(&lane->link)) insert_before(&ready_lanes, &lane->link);
}

/* Call this after a change to a lane's pieces. It wakes a lane that has work, and may free one that
 * is empty. */
static inline void update_lane(struct lane *lane) {
  if (has_work(lane)) wake(lane);
  else if (key_length(lane->station) && is_empty(&lane->order)) remove_lane(lane);
}

/* Accounts for a chunk in its lane, and returns the list that the caller must add it to. */
static inline struct chunks *enter_lane(struct chunk *chunk) {
  struct lane *lane = lane_of(chunk->station, chunk->stages, chunk->bucket);
  lane->records += chunk->count - chunk->taken;
  add_load(&chunk->station->queue->waiting, chunk, 1);
  wake(lane);
  return chunk->overtakes ? &lane->returned : &lane->input;
}

/* Appends chunks to their lanes. All arrive before any job starts, so what leaves a star stays
 * ahead of its next stage. */
static void deliver(struct chunks chunks) {
  for (struct chunk *chunk; (chunk = take_first(&chunks));) append_one(enter_lane(chunk), chunk);
}

/* Returns chunks that a job has not taken to the front of their lanes. */
static void put_back(struct chunks chunks) {
  struct chunks reversed = {0};
  for (struct chunk *chunk; (chunk = take_first(&chunks));) prepend_one(&reversed, chunk);
  for (struct chunk *chunk; (chunk = take_first(&reversed));) prepend_one(enter_lane(chunk), chunk);
}
