/* The partitions of keyed state. Each run of a partitioned job reads all records, and copies its
 * own. */
#include "runtime.h"

static inline long partition_of(const struct station *station, const char *record) {
  return (word)replica_hash(station, record) * station->partitions >> 32;
}

/* The state of a copy from `from` to `to` that takes only the records of one partition. Their
 * hashes are at least `lowest` and below `lowest + width`. */
struct selection {
  const char *from, *end;
  char *to, *full;
  uint32_t lowest, width;
};

/* Records with one split value and at most MAX_UNROLLED_WORDS are selected in groups of
 * GROUP_RECORDS. */
enum { MAX_UNROLLED_WORDS = 8, GROUP_RECORDS = 4 };

/* Selects from whole groups, as long as all records of a group would fit. Loads come well before
 * their use, because the pipeline would otherwise stall. */
MG_INLINE void select_groups(struct selection *selection, word key_at, long words) {
  const long step = words * sizeof(word);
  struct selection at = *selection;
  for (at.end -= GROUP_RECORDS * step, at.full -= GROUP_RECORDS * step;
       at.from <= at.end && at.to <= at.full;) {
    uint32_t keys[GROUP_RECORDS];
#pragma GCC unroll GROUP_RECORDS
    for (long n = 0; n < GROUP_RECORDS; n++)
      keys[n] = AT(const volatile uint32_t, at.from + key_at, n * step);
#pragma GCC unroll GROUP_RECORDS
    for (long n = 0; n < GROUP_RECORDS; n++) {
      if (keys[n] * ORIGIN_MULTIPLIER - at.lowest >= at.width) continue;
      word record[MAX_UNROLLED_WORDS];
#pragma GCC unroll MAX_UNROLLED_WORDS
      for (long w = 0; w < words; w++) record[w] = ((const word *)at.from)[n * words + w];
#pragma GCC unroll MAX_UNROLLED_WORDS
      for (long w = 0; w < words; w++) ((word *)at.to)[w] = record[w];
      at.to += step;
    }
    at.from += GROUP_RECORDS * step;
  }
  selection->from = at.from;
  selection->to = at.to;
}

__attribute__((noinline)) static void select_quickly(struct selection *selection, word key_at,
                                                     long step) {
  switch (step / sizeof(word)) {
  case 2: return select_groups(selection, key_at, 2);
  case 3: return select_groups(selection, key_at, 3);
  case 4: return select_groups(selection, key_at, 4);
  case 5: return select_groups(selection, key_at, 5);
  case 6: return select_groups(selection, key_at, 6);
  case 7: return select_groups(selection, key_at, 7);
  case 8: return select_groups(selection, key_at, 8);
  }
}

/* Advances to the next record that is selected, and returns whether there is one. */
static inline bool find_selected(struct selection *at, const struct station *station, long step) {
  word key_at = station->layout->keys[0];
  const char *record = at->from;
  if (station->splits == 1)
    while (record < at->end &&
           AT(const uint32_t, record, key_at) * ORIGIN_MULTIPLIER - at->lowest >= at->width)
      record += step;
  else
    while (record < at->end && replica_hash(station, record) - at->lowest >= at->width)
      record += step;
  return (at->from = record) < at->end;
}

/* Copies a chunk's records of one partition. */
static inline void select_records(struct chunks *own, const struct chunk *chunk, word partition) {
  const struct station *station = chunk->station;
  long partitions = station->partitions, step = chunk->step;
  struct selection at = {
      item_of(chunk, chunk->taken), item_of(chunk, chunk->count), NULL, NULL, 0, 0};
  at.lowest = divide_up(partition << 32, partitions);
  at.width = divide_up((partition + 1) << 32, partitions) - at.lowest;
  struct chunk *last = own->first ? own->last : NULL;
  if (last && compare_keys(last->stages, chunk->stages, station->stars)) last = NULL;
  if (last) {
    at.to = item_of(last, last->count);
    at.full = item_of(last, last->room);
  }
  bool has_groups = station->splits == 1 && step <= MAX_UNROLLED_WORDS * (long)sizeof(word);
  while (find_selected(&at, station, step)) {
    if (UNLIKELY(at.to == at.full)) {
      if (last) last->count = last->room;
      /* The capacity is a multiple of what a join loop takes at once. */
      long room = divide_up(2 * chunk->count / partitions + CELLS_AT_ONCE / 2, CELLS_AT_ONCE) *
                  CELLS_AT_ONCE;
      append_one(own, last = chunk_like(chunk, room));
      at.to = last->items;
      at.full = item_of(last, last->room);
    }
    copy_record(at.to, at.from, step);
    at.from += step;
    at.to += step;
    if (has_groups) select_quickly(&at, station->layout->keys[0], step);
  }
  if (last) last->count = (at.to - last->items) / step;
}

/* Returns a copy of the records of one partition. */
static struct chunks select_partition(struct chunks all, long partition) {
  struct chunks own = {0};
  for (const struct chunk *chunk = all.first; chunk; chunk = chunk->next)
    select_records(&own, chunk, partition);
  return own;
}
