/* Zips of two patterns, and stars that run as such. Their joins are a loop in generated code.
 *
 * In a state loop whose body is cheap, that loop also calls the boxes, and returns the new state to its
 * cell. The monitor can then take the table away during a call.
 */
#include "runtime.h"

/* The cells of so many records are found before the loop takes them. */
enum { CELLS_AT_ONCE = 64 };

static inline struct pair *pair_of(struct join_cell *cell) { return (struct pair *)cell - 1; }
static inline struct join_cell *cell_of(struct pair *pair) { return (struct join_cell *)(pair + 1); }
static inline char *oldest_of(struct join_cell *cell) { return (char *)(cell + 1); }

/* A star notes behind the record whether its first stage is spent. */
static inline word pair_words(const struct station *station) {
  return (sizeof(struct pair) + sizeof(struct join_cell) + station->layout->stride) / sizeof(word) + 1;
}

static inline bool has_joined(const struct station *station, const struct entry *entry) {
  return value_of(entry)[pair_words(station) - 1];
}

void snet_rt_enqueue(struct run *run, struct join_cell *cell, const char *record) {
  struct pair *pair = pair_of(cell);
  struct stored *stored = new_stored(run->station, record);
  *(cell->queue ? &pair->last->next : &pair->first) = stored;
  pair->last = stored;
  cell->queue = true;
}

void snet_rt_dequeue(struct run *run, struct join_cell *cell) {
  struct pair *pair = pair_of(cell);
  struct stored *stored = pair->first;
  copy_record(oldest_of(cell), record_of(stored), run->station->layout->stride);
  cell->queue = (pair->first = stored->next) != NULL;
  free(stored);
}

/* Makes room for new cells, so that finding them moves none. Empty cells are forgotten only here. */
__attribute__((noinline)) static void make_room(const struct station *station, struct table *table) {
  for (word n = 0; n < table->size; n++) {
    for (struct entry **link = &table->buckets[n], *entry; (entry = *link);) {
      if (cell_of((struct pair *)value_of(entry))->state || has_joined(station, entry)) link = &entry->next;
      else *link = entry->next, table->used--, free(entry);
    }
  }
  while (2 * (table->used + CELLS_AT_ONCE) > table->size) grow_table(table);
}

/* Turns a star's pairs into its general cells, for good. The records that wait come to rest again, since
 * only one side of a replica has any. */
COLD static void generalise(struct run *run) {
  const struct station *station = run->station;
  struct table pairs = *run->table;
  *run->table = (struct table){.peak = pairs.peak, .is_general = true};
  for (word n = 0; n < pairs.size; n++) {
    for (struct entry *entry; (entry = pairs.buckets[n]); free(entry)) {
      pairs.buckets[n] = entry->next;
      if (has_joined(station, entry)) spend_first_stage(run, (struct key){entry->key, entry->key_length});
      struct join_cell *cell = cell_of((struct pair *)value_of(entry));
      while (cell->state) {
        synchronise(run, &(uint32_t){0}, oldest_of(cell));
        if (!cell->queue) break;
        snet_rt_dequeue(run, cell);
      }
    }
  }
  free(pairs.buckets);
}

static void find_cells(struct run *run, struct join_cell **cells, const uint32_t *stages,
                       const char *record, long count) {
  const struct station *station = run->station;
  struct table *table = run->table;
  word words = pair_words(station), stride = station->layout->stride;
  word length = station->splits + (station->kind == ZIP ? station->stars : 0);
  if (table->used + count > table->size) make_room(station, table);
  if (length == 1 && station->splits) {
    const struct table known = *table;
    const char *key = record + station->layout->keys[0];
    for (struct join_cell **end = cells + count; cells < end; key += stride) {
      word hash = add_to_hash(0, *(const uint32_t *)key);
      struct entry *entry = *bucket_of(&known, hash);
      while (entry && UNLIKELY(entry->hash != hash)) entry = entry->next;
      void *value = LIKELY(entry) ? value_of(entry) : look_up(table, (struct key){(uint32_t *)key, 1}, words);
      *cells++ = cell_of(value);
    }
    return;
  }
  for (; count--; record += stride) {
    KEY(key, station, stages, record);
    *cells++ = cell_of(look_up(table, (struct key){key.words, length}, words));
  }
}

/* Ends a join loop, which may be in a box call. Gives the first record that it has not begun. */
static inline const char *leave_join_loop(struct run *run) {
  struct join_loop *loop = &run->frame.join_loop;
  run->table->stored = loop->held, run->table->peak = loop->peak;
  set_changing(run->table, false);
  run->joining = NULL;
  return loop->next;
}

/* Offers the next records of a chunk to their cells, at most `count`. With `may_return`, a single record
 * that comes round the run's loop goes back to its cell at once. */
static void join_pairs(struct run *run, struct chunk *chunk, long count, bool may_return) {
  const struct station *station = run->station;
  struct join_loop *loop = &run->frame.join_loop;
  struct join_cell *cells[CELLS_AT_ONCE];
  char *first = item_of(chunk, chunk->taken);
  if (station->splits) count = least(count, CELLS_AT_ONCE);
  enter_stages(run, station->kind == ZIP ? chunk->stages : &(uint32_t){0});
  set_changing(run->table, true);
  find_cells(run, cells, chunk->stages, first, station->splits ? count : 1);
  count_records(&run->losses, station->turn_in, station->layout, first, count);

  loop->next = first, loop->end = first + count * chunk->step, loop->cells = cells;
  loop->held = run->table->stored, loop->peak = run->table->peak;
  loop->one_fed_back = NULL, loop->met_misfit = false;
  if (may_return) {
    struct chunk *port = run->filling[run->feedback] ?: open_port(run, run->feedback, 2 * CELLS_AT_ONCE);
    loop->one_fed_back = item_of(port, 1);
  }
  run->joining = chunk;
  (run->feedback >= 0 ? station->run_state_loop : station->run_join_loop)(&run->frame);
  if (run->has_shed) return;
  chunk->taken += (leave_join_loop(run) - first) / chunk->step;
  if (UNLIKELY(loop->met_misfit)) generalise(run);
}
