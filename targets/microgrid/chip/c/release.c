/* Releases the states of folds when nothing moves. The first thread takes those of the first fold out of their
 * tables, sorts them, and feeds them to the network as it does the input. */
#include "runtime.h"

enum { RELEASED_AT_ONCE = 64 };

/* The states that are being released, which are the values of these entries. */
static struct {
  const struct station *station;
  struct entry **entries;
  long count, sent;
} releasing;

static inline const uint32_t *stages_of_entry(const struct station *station, const struct entry *entry) {
  return entry->key + station->splits;
}

/* The order of two folds' stages from left to right, with the stars unrolled. */
static long compare_instances(const struct station *a, const uint32_t *a_stages, const struct station *b,
                              const uint32_t *b_stages) {
  for (word star = 0;; star++) {
    long order = a->fold->place[star] - b->fold->place[star];
    if (order || star == a->stars || star == b->stars) return order;
    if (a_stages[star] != b_stages[star]) return (long)a_stages[star] - b_stages[star];
  }
}

/* A null field comes first. Fields with the same bytes go by their element types. */
static int compare_fields(const c4snet_data_t *a, const c4snet_data_t *b) {
  if (!a || !b) return !!a - !!b;
  word a_bytes = bytes_of(a), b_bytes = bytes_of(b);
  int order = memcmp(a->elements, b->elements, least(a_bytes, b_bytes));
  return order ?: (a_bytes > b_bytes) - (a_bytes < b_bytes) ?: a->type - b->type;
}

static inline long tag_of_key(const struct entry *entry, const struct sort_key *key) {
  const uint32_t *words = entry->key + key->at;
  return key->words == 1 ? (int32_t)words[0] : (long)((word)words[1] << 32 | words[0]);
}

static int compare_states(const void *left, const void *right) {
  const struct entry *a = *(struct entry *const *)left, *b = *(struct entry *const *)right;
  const struct fold *fold = releasing.station->fold;
  int order = 0;
  for (const struct sort_key *key = fold->keys; !order && key < fold->keys + fold->key_count; key++) {
    if (key->words) order = (tag_of_key(a, key) > tag_of_key(b, key)) - (tag_of_key(a, key) < tag_of_key(b, key));
    else order = compare_fields(AT(c4snet_data_t *, (char *)value_of(a), key->at), AT(c4snet_data_t *, (char *)value_of(b), key->at));
  }
  return order;
}

#define EACH_BUCKET(table, bucket, station)                                                        \
  for (struct table *table = (station)->tables; table < (station)->tables + (station)->partitions; table++) \
    for (struct entry **bucket = table->buckets; table->used && bucket < table->buckets + table->size; bucket++)

static void take_states(const struct station *station, const uint32_t *stages) {
  word room = 0;
  for (word n = 0; n < station->partitions; n++) room += station->tables[n].used;
  releasing.station = station, releasing.entries = SNetMemAlloc(room * sizeof *releasing.entries);
  releasing.count = releasing.sent = 0;
  EACH_BUCKET(table, bucket, station) {
    for (struct entry **link = bucket, *entry; (entry = *link);) {
      if (compare_keys(stages_of_entry(station, entry), stages, station->stars)) link = &entry->next;
      else *link = entry->next, table->used--, releasing.entries[releasing.count++] = entry;
    }
  }
  qsort(releasing.entries, releasing.count, sizeof *releasing.entries, compare_states);
}

/* For when nothing moves. Gives whether any fold holds a state. */
static bool begin_release(void) {
  const struct station *first = NULL;
  const uint32_t *first_stages = NULL;
  for (const struct station *station = snet_net.stations; station < snet_net.stations + snet_net.station_count; station++) {
    if (station->kind != FOLD) continue;
    EACH_BUCKET(table, bucket, station) {
      for (const struct entry *entry = *bucket; entry; entry = entry->next) {
        const uint32_t *stages = stages_of_entry(station, entry);
        if (!first || compare_instances(station, stages, first, first_stages) < 0) first = station, first_stages = stages;
      }
    }
  }
  if (first) take_states(first, first_stages);
  return first;
}

/* Gives each state a turn of its own in each combinator around it, and appends the notices of those. */
static void give_turns(struct chunk *states, struct chunks *notices) {
  const struct fold *fold = releasing.station->fold;
  const struct layout *layout = states->station->layout;
  for (word n = 0; n < fold->collector_count; n++) {
    struct station *collector = fold->collectors[n];
    struct chunk *chunk = new_chunk(collector, NEW_TURNS, sizeof(struct count), states->count);
    chunk->bytes = sizeof *chunk + chunk->room * chunk->step;
    copy_stages(chunk->stages, states->stages, collector->stars);
    for (char *record = states->items; record < item_of(states, states->count); record += layout->stride) {
      struct turn *turn = SNetMemAlloc(sizeof *turn + (collector->splits + collector->stars) * sizeof(uint32_t));
      *turn = (struct turn){collector, n ? *turn_of(layout, record, collector->turn_in - 1) : NULL, .live = 1};
      for (word split = 0; split < collector->splits; split++) turn->key[split] = AT(uint32_t, record, layout->keys[split]);
      copy_stages(turn->key + collector->splits, states->stages, collector->stars);
      *turn_of(layout, record, collector->turn_in) = turn;
      add_items(chunk, (char *)&(struct count){turn, 1}, 1);
    }
    append_one(notices, chunk);
  }
}

/* The next states, behind the notices that they need. */
static struct chunks next_states(void) {
  struct station *queue = releasing.station->fold->release;
  struct chunk *states = new_chunk(queue, RECORDS, queue->layout->stride, least(RELEASED_AT_ONCE, releasing.count - releasing.sent));
  copy_stages(states->stages, stages_of_entry(releasing.station, releasing.entries[releasing.sent]), queue->stars);
  while (states->count < states->room) {
    struct entry *entry = releasing.entries[releasing.sent++];
    add_items(states, (char *)value_of(entry), 1);
    free(entry);
  }
  if (releasing.sent == releasing.count) free(releasing.entries);
  weigh(states);
  struct chunks all = {0};
  give_turns(states, &all);
  append_one(&all, states);
  return all;
}
