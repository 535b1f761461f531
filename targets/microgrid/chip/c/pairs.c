/* Zips of two patterns, and stars that run as such. Their joins are a loop in generated code.
 *
 * In a state loop whose body is cheap, that loop also calls the boxes, and returns the new state to
 * its cell. The monitor can then take the table away during a call.
 */
#include "runtime.h"

/* The cells of this many records are looked up before the join loop takes them. */
enum { CELLS_AT_ONCE = 64 };

static inline struct pair *pair_of(struct join_cell *cell) { return (struct pair *)cell - 1; }
static inline struct join_cell *cell_of(struct pair *pair) {
  return (struct join_cell *)(pair + 1);
}
static inline char *oldest_of(struct join_cell *cell) { return (char *)(cell + 1); }

/* The size of a table's value: a pair, its join cell, the oldest waiting record, and a word in
 * which a star notes that its first stage is spent. */
static inline word pair_words(const struct station *station) {
  return (sizeof(struct pair) + sizeof(struct join_cell) + station->layout->stride) / sizeof(word) +
         1;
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

/* Makes room for CELLS_AT_ONCE new cells, so that the table does not grow while they are looked up.
 * Empty cells are removed only here. */
__attribute__((noinline)) static void make_room(const struct station *station,
                                                struct table *table) {
  for (word n = 0; n < table->size; n++) {
    for (struct entry **link = &table->buckets[n], *entry; (entry = *link);) {
      if (cell_of((struct pair *)value_of(entry))->state || has_joined(station, entry)) {
        link = &entry->next;
      } else {
        *link = entry->next;
        table->used--;
        free(entry);
      }
    }
  }
  while (2 * (table->used + CELLS_AT_ONCE) > table->size) grow_table(table);
}

/* Permanently converts a star's pairs to general star cells. The waiting records enter the new
 * cells, where none can join, because a replica has records for only one pattern. */
COLD static void generalise(struct run *run) {
  const struct station *station = run->station;
  struct table pairs = *run->table;
  *run->table = (struct table){.peak = pairs.peak, .is_general = true};
  for (word n = 0; n < pairs.size; n++) {
    for (struct entry *entry; (entry = pairs.buckets[n]); free(entry)) {
      pairs.buckets[n] = entry->next;
      if (has_joined(station, entry))
        spend_first_stage(run, (struct key){entry->key, entry->key_length});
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

/* Returns the cell for a key of one word. Such keys have distinct hashes, so only those are
 * compared. `entry` is the first in the key's bucket, or null. */
static inline struct join_cell *cell_from(struct table *table, struct entry *entry, word hash,
                                          const char *key, word words) {
  while (entry && UNLIKELY(entry->hash != hash)) entry = entry->next;
  return cell_of(LIKELY(entry) ? value_of(entry)
                               : look_up(table, (struct key){(uint32_t *)key, 1}, words));
}

/* Looks up two records at a time, because the pipeline stalls if a loaded value is used at once. */
static inline void find_by_one_key(struct table *table, struct join_cell **cells, const char *key,
                                   word stride, long count, word words) {
  const struct table known = *table;
  for (struct join_cell **end = cells + (count & -2); cells < end; cells += 2, key += 2 * stride) {
    word hashes[] = {add_to_hash(0, AT(const uint32_t, key, 0)),
                     add_to_hash(0, AT(const uint32_t, key, stride))};
    struct entry *first = *bucket_of(&known, hashes[0]), *second = *bucket_of(&known, hashes[1]);
    if (LIKELY(first && second) &&
        LIKELY(!((first->hash ^ hashes[0]) | (second->hash ^ hashes[1])))) {
      cells[0] = cell_of((struct pair *)value_of(first));
      cells[1] = cell_of((struct pair *)value_of(second));
    } else {
      cells[0] = cell_from(table, first, hashes[0], key, words);
      cells[1] = cell_from(table, second, hashes[1], key + stride, words);
    }
  }
  if (!(count & 1)) return;
  word hash = add_to_hash(0, AT(const uint32_t, key, 0));
  *cells = cell_from(table, *bucket_of(&known, hash), hash, key, words);
}

static void find_cells(struct run *run, struct join_cell **cells, const uint32_t *stages,
                       const char *record, long count) {
  const struct station *station = run->station;
  struct table *table = run->table;
  word words = pair_words(station), stride = station->layout->stride;
  word length = station->splits + (station->kind == ZIP ? station->stars : 0);
  if (table->used + count > table->size) make_room(station, table);
  if (length == 1 && station->splits)
    return find_by_one_key(table, cells, record + station->layout->keys[0], stride, count, words);
  for (; count--; record += stride) {
    KEY(key, station, stages, record);
    *cells++ = cell_of(look_up(table, (struct key){key.words, length}, words));
  }
}

/* Ends a join loop, which may be in a box call. Returns the first record that it has not begun. */
static inline const char *leave_join_loop(struct run *run) {
  struct join_loop *loop = &run->frame.join_loop;
  run->table->stored = loop->held;
  run->table->peak = loop->peak;
  set_changing(run->table, false);
  run->joining = NULL;
  return loop->next;
}

/* Offers at most `count` of a chunk's next records to their cells. With `may_return`, a single
 * record that the loop's body feeds back goes to its cell at once. */
static void join_pairs(struct run *run, struct chunk *chunk, long count, bool may_return) {
  const struct station *station = run->station;
  struct join_loop *loop = &run->frame.join_loop;
  struct join_cell *cells[CELLS_AT_ONCE];
  char *first = item_of(chunk, chunk->taken);
  if (station->splits) count = min(count, CELLS_AT_ONCE);
  enter_stages(run, station->kind == ZIP ? chunk->stages : &(uint32_t){0});
  set_changing(run->table, true);
  find_cells(run, cells, chunk->stages, first, station->splits ? count : 1);
  count_records(&run->losses, station->seq_depth_in, station->layout, first, count);

  loop->next = first;
  loop->end = first + count * chunk->step;
  loop->cells = cells;
  loop->held = run->table->stored;
  loop->peak = run->table->peak;
  loop->one_fed_back = NULL;
  loop->met_misfit = false;
  if (may_return) {
    struct chunk *port =
        run->filling[run->feedback] ?: open_port(run, run->feedback, 2 * CELLS_AT_ONCE);
    loop->one_fed_back = item_of(port, 1);
  }
  run->joining = chunk;
  (run->feedback >= 0 ? station->run_state_loop : station->run_join_loop)(&run->frame);
  if (run->has_shed) return;
  chunk->taken += (leave_join_loop(run) - first) / chunk->step;
  if (UNLIKELY(loop->met_misfit)) generalise(run);
}
