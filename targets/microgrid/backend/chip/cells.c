/* Synchrocells: alone, as a zip, and as the ladder that begins each stage of a star. */
#include "runtime.h"

struct stored {
  struct stored *next;
  char record[];
};

struct cell {
  word filled;
  struct stored *parts[];
};

/* The stages from `from` up to `to`, in which one slot of a ladder is filled. */
struct span {
  struct span *next;
  uint32_t from, to;
};

static inline word all_slots(const struct station *station) {
  return -1ul >> (64 - station->patterns);
}

static struct stored *store(const struct station *station, const char *record) {
  struct stored *stored = SNetMemAlloc(sizeof *stored + station->layout->stride);
  stored->next = NULL;
  copy_record(stored->record, record, station->layout->stride);
  return stored;
}

/* Replaces the last arrival by the joined record, which keeps its turn. */
static void join(struct run *run, struct stored *const *parts, char *arrival) {
  const struct station *station = run->station;
  char *records[station->patterns];
  for (word slot = 0; slot < station->patterns; slot++) records[slot] = parts[slot]->record;
  word depth = station->turn_in, turns[depth + 1];
  for (word n = 0; n < depth; n++) turns[n] = AT(word, arrival, station->layout->turns[n]);
  station->join(&run->frame, arrival, records);
  for (word n = 0; n < depth; n++) AT(word, arrival, station->layout->turns[n]) = turns[n];
  for (word slot = 0; slot < station->patterns; slot++) free(parts[slot]);
}

/* Stores a record in some slots. If they were the last, it becomes the joined one. */
static bool fill(struct run *run, struct cell *cell, word slots, char *record) {
  const struct station *station = run->station;
  for (word slot = 0; slot < station->patterns; slot++) {
    if (!(slots >> slot & 1)) continue;
    cell->parts[slot] = store(station, record);
    if (slots >> slot > 1) retain_record(station->layout, record);
    run->gate->stored++;
  }
  if ((cell->filled |= slots) != all_slots(station)) return false;
  run->gate->stored -= station->patterns;
  join(run, cell->parts, record);
  return true;
}

static void enter_cell(struct run *run, const uint32_t *stages, char *record) {
  const struct station *station = run->station;
  KEY(key, station, stages, record);
  struct cell *cell = look_up(&run->gate->table, key, 1 + station->patterns);
  long faults = run->faults;
  word slots = station->match(&run->frame, record, all_slots(station) & ~cell->filled);
  if (slots ? fill(run, cell, slots, record) : faults == run->faults)
    run_records(run, stages, record, 1);
  if (!cell->filled) forget(&run->gate->table, cell);
}

static void drop_stuck(struct run *run, char *record) {
  say(SAY_STUCK, run->station, 0, run->station->layout, record, 1);
  release_record(run->station->layout, record);
}

static void enter_zip(struct run *run, const uint32_t *stages, char *record) {
  const struct station *station = run->station;
  word slots = station->match(&run->frame, record, all_slots(station)), slot = 0;
  if (!slots) return drop_stuck(run, record);
  while (!(slots >> slot & 1)) slot++;

  KEY(key, station, stages, record);
  /* The first record of each queue, and then the last of each. */
  struct stored **first = look_up(&run->gate->table, key, 2 * station->patterns);
  struct stored **last = first + station->patterns, *stored = store(station, record);
  *(first[slot] ? &last[slot]->next : &first[slot]) = stored;
  last[slot] = stored;
  run->gate->stored++;

  struct stored *parts[station->patterns];
  for (slot = 0; slot < station->patterns; slot++)
    if (!(parts[slot] = first[slot])) return;
  bool empty = true;
  for (slot = 0; slot < station->patterns; slot++) empty &= !(first[slot] = parts[slot]->next);
  if (empty) forget(&run->gate->table, first);
  run->gate->stored -= station->patterns;
  join(run, parts, record);
  run_records(run, stages, record, 1);
}

static uint32_t first_free(const struct span *span, uint32_t stage) {
  while (span && span->to <= stage) span = span->next;
  return span && span->from <= stage ? span->to : stage;
}

/* The spans stay sorted and never touch. */
static void mark_filled(struct span **link, uint32_t stage) {
  while (*link && (*link)->to < stage) link = &(*link)->next;
  struct span *span = *link;
  if (!span || span->from > stage + 1) {
    *link = SNetMemAlloc(sizeof *span);
    **link = (struct span){span, stage, stage + 1};
  } else if (span->from > stage) {
    span->from = stage;
  } else if (span->to++, span->next && span->next->from == span->to) {
    struct span *next = span->next;
    *span = (struct span){next->next, span->from, next->to};
    free(next);
  }
}

static bool untouched_from(struct span *const *spans, word patterns, uint32_t stage) {
  for (word slot = 0; slot < patterns; slot++)
    for (const struct span *span = spans[slot]; span; span = span->next)
      if (span->to > stage) return false;
  return true;
}

/* Only stages that are partly filled have a cell. A record that the stages would pass on unchanged
 * goes straight to the first that has a slot for it. */
static void enter_ladder(struct run *run, const uint32_t *stages, char *record) {
  const struct station *station = run->station;
  struct table *table = &run->gate->table;
  KEY(key, station, stages, record);
  uint32_t *stage = &key.words[key.length - 1];
  struct span **spans = look_up(table, (struct key){key.words, key.length - 1}, station->patterns);
  bool passes = station->pass(&run->frame, record);
  do {
    word fits = station->match(&run->frame, record, all_slots(station)), slots = 0;
    bool joins_itself = fits == all_slots(station);
    if (passes && (!fits || (joins_itself && untouched_from(spans, station->patterns, *stage))))
      return drop_stuck(run, record);
    uint32_t nearest = passes ? UINT32_MAX : *stage;
    for (word slot = 0; slot < station->patterns; slot++) {
      if (!(fits >> slot & 1)) continue;
      uint32_t vacant = first_free(spans[slot], *stage);
      if (vacant < nearest) nearest = vacant, slots = 0;
      if (vacant == nearest) slots |= 1ul << slot;
    }
    if (!slots) break;
    *stage = nearest;
    for (word slot = 0; slot < station->patterns; slot++)
      if (slots >> slot & 1) mark_filled(&spans[slot], nearest);
    struct cell *cell = look_up(table, key, 1 + station->patterns);
    if (!fill(run, cell, slots, record)) return;
    forget(table, cell);
    passes = station->pass(&run->frame, record);
    *stage += passes;
  } while (passes);
  run_records(run, key.words + station->splits, record, 1);
}
