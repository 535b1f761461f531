/* Releases the states of folds when the network is at rest. The main thread takes those of the
 * first fold out of their tables, sorts them, and feeds them to the network like input. */
#include "runtime.h"

enum { RELEASED_AT_ONCE = 64 };

/* The states that are being released, which are the values of these entries. */
static struct {
  const struct station *station;
  struct entry **entries;
  long count, sent;
} releasing;

static inline const uint32_t *stages_of_entry(const struct station *station,
                                              const struct entry *entry) {
  return entry->key + station->splits;
}

/* Compares two instances of folds by their position from left to right, with the stars unrolled. */
static long compare_instances(const struct station *a, const uint32_t *a_stages,
                              const struct station *b, const uint32_t *b_stages) {
  for (word star = 0;; star++) {
    long order = a->fold->place[star] - b->fold->place[star];
    if (order || star == a->stars || star == b->stars) return order;
    if (a_stages[star] != b_stages[star]) return (long)a_stages[star] - b_stages[star];
  }
}

/* A null field comes first. Fields with the same bytes are ordered by their element types. */
static int compare_fields(const c4snet_data_t *a, const c4snet_data_t *b) {
  if (!a || !b) return !!a - !!b;
  word a_bytes = bytes_of(a), b_bytes = bytes_of(b);
  int order = memcmp(a->elements, b->elements, min(a_bytes, b_bytes));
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
  for (const struct sort_key *key = fold->keys; !order && key < fold->keys + fold->key_count;
       key++) {
    if (key->words)
      order = (tag_of_key(a, key) > tag_of_key(b, key)) - (tag_of_key(a, key) < tag_of_key(b, key));
    else
      order = compare_fields(AT(c4snet_data_t *, (char *)value_of(a), key->at),
                             AT(c4snet_data_t *, (char *)value_of(b), key->at));
  }
  return order;
}

#define EACH_BUCKET(table, bucket, station)                                                        \
  for (struct table *table = (station)->tables; table < (station)->tables + (station)->partitions; \
       table++)                                                                                    \
    for (struct entry **bucket = table->buckets;                                                   \
         table->used && bucket < table->buckets + table->size; bucket++)

static void take_states(const struct station *station, const uint32_t *stages) {
  word room = 0;
  for (word n = 0; n < station->partitions; n++) room += station->tables[n].used;
  releasing.station = station;
  releasing.entries = SNetMemAlloc(room * sizeof *releasing.entries);
  releasing.count = releasing.sent = 0;
  EACH_BUCKET(table, bucket, station) {
    for (struct entry **link = bucket, *entry; (entry = *link);) {
      if (compare_keys(stages_of_entry(station, entry), stages, station->stars)) {
        link = &entry->next;
      } else {
        *link = entry->next;
        table->used--;
        releasing.entries[releasing.count++] = entry;
      }
    }
  }
  qsort(releasing.entries, releasing.count, sizeof *releasing.entries, compare_states);
}

/* Starts to release the first instance of a fold that holds states, and returns whether there is
 * one. The network must be at rest. */
static bool begin_release(void) {
  const struct station *first = NULL;
  const uint32_t *first_stages = NULL;
  for (const struct station *station = snet_net.stations;
       station < snet_net.stations + snet_net.station_count; station++) {
    if (station->kind != FOLD) continue;
    EACH_BUCKET(table, bucket, station) {
      for (const struct entry *entry = *bucket; entry; entry = entry->next) {
        const uint32_t *stages = stages_of_entry(station, entry);
        if (!first || compare_instances(station, stages, first, first_stages) < 0) {
          first = station;
          first_stages = stages;
        }
      }
    }
  }
  if (first) take_states(first, first_stages);
  return first;
}

/* Gives each state a sequence entry in each deterministic combinator around the fold, and appends
 * the notices that announce the entries. */
static void sequence_states(struct chunk *states, struct chunks *notices) {
  const struct fold *fold = releasing.station->fold;
  const struct layout *layout = states->station->layout;
  for (word n = 0; n < fold->reorder_buffer_count; n++) {
    struct station *reorder_buffer = fold->reorder_buffers[n];
    struct chunk *chunk =
        new_chunk(reorder_buffer, NEW_SEQS, sizeof(struct count_delta), states->count);
    chunk->bytes = sizeof *chunk + chunk->room * chunk->step;
    copy_stages(chunk->stages, states->stages, reorder_buffer->stars);
    for (char *record = states->items; record < item_of(states, states->count);
         record += layout->stride) {
      struct seq_entry *seq = SNetMemAlloc(
          sizeof *seq + (reorder_buffer->splits + reorder_buffer->stars) * sizeof(uint32_t));
      *seq = (struct seq_entry){
          reorder_buffer, n ? *seq_of(layout, record, reorder_buffer->seq_depth_in - 1) : NULL,
          .live = 1};
      for (word split = 0; split < reorder_buffer->splits; split++)
        seq->key[split] = AT(uint32_t, record, layout->keys[split]);
      copy_stages(seq->key + reorder_buffer->splits, states->stages, reorder_buffer->stars);
      *seq_of(layout, record, reorder_buffer->seq_depth_in) = seq;
      add_items(chunk, (char *)&(struct count_delta){seq, 1}, 1);
    }
    append_one(notices, chunk);
  }
}

/* Returns a chunk of the next states, preceded by their notices. */
static struct chunks next_states(void) {
  struct station *queue = releasing.station->fold->release;
  struct chunk *states = new_chunk(queue, RECORDS, queue->layout->stride,
                                   min(RELEASED_AT_ONCE, releasing.count - releasing.sent));
  copy_stages(states->stages, stages_of_entry(releasing.station, releasing.entries[releasing.sent]),
              queue->stars);
  while (states->count < states->room) {
    struct entry *entry = releasing.entries[releasing.sent++];
    add_items(states, (char *)value_of(entry), 1);
    free(entry);
  }
  if (releasing.sent == releasing.count) free(releasing.entries);
  measure_bytes(states);
  struct chunks all = {0};
  sequence_states(states, &all);
  append_one(&all, states);
  return all;
}
