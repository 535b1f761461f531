/* Synchrocells: alone, as a zip, and as the star cell that begins each stage of a star. */
#include "runtime.h"

/* The records that wait in one instance of a cell. In a zip, `parts` has the first record of each
 * slot's queue, and then the last of each. */
struct cell {
  word filled;
  struct stored *parts[];
};

/* The stages from `from` up to `to`, in which one slot of a star cell is filled. */
struct span {
  struct span *next;
  uint32_t from, to;
};

static inline word all_slots(const struct station *station) {
  return -1ul >> (64 - station->patterns);
}

static inline char *record_of(const struct stored *stored) { return (char *)(stored + 1); }

static inline struct stored *new_stored(const struct station *station, const char *record) {
  struct stored *stored = SNetMemAlloc(sizeof *stored + station->layout->stride);
  stored->next = NULL;
  copy_record(record_of(stored), record, station->layout->stride);
  return stored;
}

static struct stored *store(struct run *run, const char *record) {
  struct stored *stored = new_stored(run->station, record);
  if (!run->station->join) stored->arrival = mg_cycles();
  run->table->stored++;
  return stored;
}

/* Joins the parts of a merging cell into `arrival`, from the newest to the oldest. The newest is a
 * copy of `arrival`, and is skipped. */
static void merge(const struct station *station, struct stored *const *parts, char *arrival) {
  for (word before = -1ul, n = 0; n < station->patterns; n++) {
    const struct stored *newest = NULL;
    for (word slot = 0; slot < station->patterns; slot++)
      if (parts[slot]->arrival < before && (!newest || parts[slot]->arrival > newest->arrival))
        newest = parts[slot];
    if (n) merge_older(station, arrival, record_of(newest));
    before = newest->arrival;
  }
}

/* Joins the parts into `arrival` with generated code, and keeps the arrival's sequence entries. */
static void inherit(struct run *run, struct stored *const *parts, char *arrival) {
  const struct station *station = run->station;
  char *records[station->patterns];
  for (word slot = 0; slot < station->patterns; slot++) records[slot] = record_of(parts[slot]);
  word depth = station->seq_depth_in, seqs[depth + 1];
  for (word n = 0; n < depth; n++) seqs[n] = AT(word, arrival, station->layout->seq_nos[n]);
  station->join(&run->frame, arrival, records);
  for (word n = 0; n < depth; n++) AT(word, arrival, station->layout->seq_nos[n]) = seqs[n];
}

/* Removes the first record of each slot, and overwrites `arrival` with their join. Returns whether
 * any slot still has a record. */
static bool join(struct run *run, struct stored **parts, char *arrival) {
  const struct station *station = run->station;
  if (station->join) inherit(run, parts, arrival);
  else merge(station, parts, arrival);
  bool left = false;
  for (word slot = 0; slot < station->patterns; slot++) {
    struct stored *spent = parts[slot];
    if ((parts[slot] = spent->next)) left = true;
    free(spent);
  }
  run->table->stored -= station->patterns;
  return left;
}

/* Stores a record in the given slots. If that completes the cell, overwrites the record with the
 * join and returns true. */
static bool fill(struct run *run, struct cell *cell, word slots, char *record) {
  const struct station *station = run->station;
  for (word slot = 0; slot < station->patterns; slot++) {
    if (!(slots >> slot & 1)) continue;
    cell->parts[slot] = store(run, record);
    if (slots >> slot > 1) retain_record(station->layout, record);
  }
  if ((cell->filled |= slots) != all_slots(station)) return false;
  join(run, cell->parts, record);
  return true;
}

/* This and the other `enter_` functions of cells return whether a record leaves the cell. It is
 * then in `record`, and is either the arrival or a join. */
static bool enter_cell(struct run *run, struct key key, char *record) {
  const struct station *station = run->station;
  struct cell *cell = look_up(run->table, key, 1 + station->patterns);
  long faults = run->faults;
  word slots = station->match_slots(&run->frame, record, all_slots(station) & ~cell->filled);
  if (slots) return fill(run, cell, slots, record);
  if (!cell->filled) remove_entry(run->table, cell);
  return faults == run->faults;
}

static bool drop_stuck(struct run *run, char *record) {
  send_message(MSG_STUCK, run->station, 0, run->station->layout, record, 1);
  release_record(run->station->layout, record);
  return false;
}

static bool enter_zip(struct run *run, struct key key, char *record) {
  const struct station *station = run->station;
  long faults = run->faults;
  word slots = station->match_slots(&run->frame, record, all_slots(station)), slot = 0;
  if (!slots) return faults == run->faults && drop_stuck(run, record);
  if (slots == all_slots(station)) return true;
  while (!(slots >> slot & 1)) slot++;

  struct cell *cell = look_up(run->table, key, 1 + 2 * station->patterns);
  struct stored **first = cell->parts, **last = first + station->patterns;
  struct stored *stored = store(run, record);
  *(first[slot] ? &last[slot]->next : &first[slot]) = stored;
  last[slot] = stored;
  for (slot = 0; slot < station->patterns; slot++)
    if (!first[slot]) return false;
  if (!join(run, first, record)) remove_entry(run->table, cell);
  return true;
}

/* The first stage from `stage` on that none of the spans covers. */
static uint32_t first_free(const struct span *span, uint32_t stage) {
  while (span && span->to <= stage) span = span->next;
  return span && span->from <= stage ? span->to : stage;
}

/* Adds a stage to a list of spans, which stays sorted and has no adjacent spans. */
static void mark_filled(struct span **link, uint32_t stage) {
  while (*link && (*link)->to < stage) link = &(*link)->next;
  struct span *span = *link;
  if (!span || span->from > stage + 1) {
    *link = SNetMemAlloc(sizeof *span);
    **link = (struct span){span, stage, stage + 1};
  } else if (span->from > stage) {
    span->from = stage;
  } else {
    span->to++;
    if (span->next && span->next->from == span->to) {
      struct span *next = span->next;
      *span = (struct span){next->next, span->from, next->to};
      free(next);
    }
  }
}

static bool untouched_from(struct span *const *spans, word patterns, uint32_t stage) {
  for (word slot = 0; slot < patterns; slot++)
    for (const struct span *span = spans[slot]; span; span = span->next)
      if (span->to > stage) return false;
  return true;
}

/* Only stages that are partly filled have a cell. A record that the stages would pass on unchanged
 * skips to the first stage that has a free slot for it. */
static bool enter_star_cell(struct run *run, struct key key, char *record) {
  const struct station *station = run->station;
  struct table *table = run->table;
  uint32_t *stage = &key.words[key.length - 1];
  struct span **spans = look_up(table, (struct key){key.words, key.length - 1}, station->patterns);
  bool passes = station->pass(&run->frame, record);
  do {
    long faults = run->faults;
    word fits = station->match_slots(&run->frame, record, all_slots(station)), slots = 0;
    if (faults != run->faults) return false;
    bool joins_itself = fits == all_slots(station);
    if (passes && (!fits || (joins_itself && untouched_from(spans, station->patterns, *stage))))
      return drop_stuck(run, record);
    uint32_t nearest = passes ? UINT32_MAX : *stage;
    for (word slot = 0; slot < station->patterns; slot++) {
      if (!(fits >> slot & 1)) continue;
      uint32_t vacant = first_free(spans[slot], *stage);
      if (vacant < nearest) {
        nearest = vacant;
        slots = 0;
      }
      if (vacant == nearest) slots |= 1ul << slot;
    }
    if (!slots) break;
    *stage = nearest;
    for (word slot = 0; slot < station->patterns; slot++)
      if (slots >> slot & 1) mark_filled(&spans[slot], nearest);
    struct cell *cell = look_up(table, key, 1 + station->patterns);
    if (!fill(run, cell, slots, record)) return false;
    remove_entry(table, cell);
    passes = station->pass(&run->frame, record);
    *stage += passes;
  } while (passes);
  return true;
}

static void spend_first_stage(struct run *run, struct key replica) {
  struct span **spans = look_up(run->table, replica, run->station->patterns);
  for (word slot = 0; slot < run->station->patterns; slot++) mark_filled(&spans[slot], 0);
}

static void synchronise(struct run *run, const uint32_t *stages, char *record) {
  const struct station *station = run->station;
  struct table *table = run->table;
  KEY(key, station, stages, record);
  set_changing(table, true);
  bool goes_on = station->kind == CELL  ? enter_cell(run, key, record)
                 : station->kind == ZIP ? enter_zip(run, key, record)
                                        : enter_star_cell(run, key, record);
  if (table->stored > table->peak) table->peak = table->stored;
  set_changing(table, false);
  if (goes_on) run_records(run, key.words + station->splits, record, 1);
}
