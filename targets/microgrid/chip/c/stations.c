/* What the stations with state do with their input. */
#include "runtime.h"

static void write_trigger(char *record, const struct station *station, word number) {
  const struct member *trigger = &station->members[number];
  memset(record, 0, station->layout->stride);
  AT(word, record, trigger->mask) |= trigger->bit;
}

/* The triggers are in the same replica and turn as the record that they go ahead of. */
static void enter_once(struct run *run, const uint32_t *stages, char *record) {
  const struct station *station = run->station;
  const struct layout *layout = station->layout;
  KEY(key, station, stages, record);
  word *started = look_up(run->table, key, 1);
  for (; *started < station->member_count; ++*started) {
    word words[layout->stride / sizeof(word)];
    char *trigger = (char *)words;
    write_trigger(trigger, station, *started);
    for (word n = 0; n < station->splits; n++) AT(uint32_t, trigger, layout->keys[n]) = key.words[n];
    for (word n = 0; n < station->turn_in; n++)
      AT(word, trigger, layout->turns[n]) = AT(word, record, layout->turns[n]);
    run_records(run, stages, trigger, 1);
  }
  run_records(run, stages, record, 1);
}

static void take_records(struct run *run, const struct chunk *chunk, char *records, long count) {
  const struct station *station = run->station;
  char *end = records + count * chunk->step;
  if (station->kind == STAMP) return stamp(run, chunk->stages, records, count);
  if (station->kind != COLLECT)
    count_records(&run->losses, station->turn_in, station->layout, records, count);
  if (station->kind == OBSERVE || station->kind == OUTPUT)
    say(SAY_RECORDS, station, 0, station->layout, records, count);
  if (station->kind == OBSERVE) return run_records(run, chunk->stages, records, count);
  for (char *record = records; record < end; record += chunk->step) {
    switch (station->kind) {
    case ONCE: enter_once(run, chunk->stages, record); break;
    case COLLECT: collect(run, chunk, record); break;
    case OUTPUT: release_record(station->layout, record); break;
    default: synchronise(run, chunk->stages, record);
    }
  }
}

static inline long partition_of(const struct station *station, const char *record) {
  return (word)replica_hash(station, record) * station->partitions >> 32;
}

/* Takes some of the records that are left in a chunk, at most `count`, all of one partition. */
static void take_stretch(struct run *run, struct chunk *chunk, long count, bool may_return) {
  const struct station *station = run->station;
  char *first = item_of(chunk, chunk->taken);
  run->table = station->tables;
  if (station->partitions > 1) {
    long partition = partition_of(station, first), alike = 1;
    run->table += partition;
    if (run->job->form == PARTITIONED) alike = count;
    while (alike < count && partition_of(station, first + alike * chunk->step) == partition) alike++;
    count = alike;
  }
  if (station->run_join_loop && !run->table->is_general) return join_pairs(run, chunk, count, may_return);
  chunk->taken += count;
  take_records(run, chunk, first, count);
}

/* The first record from `record` on whose hash is less than `width` above `lowest`, or else `end`. */
MG_INLINE char *next_selected(const struct station *station, char *record, char *end, word step, word key_at,
                              uint32_t lowest, uint32_t width, bool has_one_key) {
  for (; record < end; record += step) {
    uint32_t hash = has_one_key ? AT(uint32_t, record, key_at) * ORIGIN_MULTIPLIER : replica_hash(station, record);
    if (hash - lowest < width) break;
  }
  return record;
}

/* Copies a chunk's records of one partition. With one split value, which is usual, no loop hashes them. */
MG_INLINE void select_records(struct chunks *own, const struct chunk *chunk, word partition, bool has_one_key) {
  const struct station *station = chunk->station;
  word key_at = station->layout->keys[0], partitions = station->partitions, step = chunk->step;
  uint32_t lowest = divide_up(partition << 32, partitions), width = divide_up((partition + 1) << 32, partitions) - lowest;
  struct chunk *last = own->first ? own->last : NULL;
  if (last && compare_keys(last->stages, chunk->stages, station->stars)) last = NULL;
  char *to = last ? item_of(last, last->count) : NULL, *full = last ? item_of(last, last->room) : NULL;
  char *record = item_of(chunk, chunk->taken), *end = item_of(chunk, chunk->count);
  for (; (record = next_selected(station, record, end, step, key_at, lowest, width, has_one_key)) < end; record += step) {
    if (UNLIKELY(to == full)) {
      if (last) last->count = last->room;
      append_one(own, last = chunk_like(chunk, 2 * chunk->count / partitions + CELLS_AT_ONCE));
      to = last->items, full = item_of(last, last->room);
    }
    copy_record(to, record, step);
    to += step;
  }
  if (last) last->count = (to - last->items) / step;
}

/* Gives a run of a partitioned job its own copy of its records. */
static struct chunks select_partition(struct chunks all, long partition) {
  struct chunks own = {0};
  for (const struct chunk *chunk = all.first; chunk; chunk = chunk->next) {
    if (chunk->station->splits == 1) select_records(&own, chunk, partition, true);
    else select_records(&own, chunk, partition, false);
  }
  return own;
}

/* Runs a station with state. With the body of its state loop, the run takes back what comes round, ahead
 * of its input, until its time is up. Records on the feedback edge keep their order. */
static void run_state(struct run *run) {
  word deadline = run->began + LONG_RUN_CYCLES;
  bool takes_returned = true;
  for (struct chunk *chunk;;) {
    bool is_returned = takes_returned && run->returned.first;
    struct chunks *list = is_returned ? &run->returned : &run->input;
    if (!(chunk = list->first)) return;
    long count = chunk->count - chunk->taken, before = chunk->taken;
    bool may_return = run->feedback >= 0 && !(is_returned ? chunk->next : run->returned.first);
    if (may_return && is_returned && count > 1) count--, may_return = false;
    run->frame.join_loop.calls = 0;
    take_stretch(run, chunk, count, may_return);
    if (run->has_shed) return;
    run->records += most(chunk->taken - before, run->frame.join_loop.calls);
    if (chunk->taken == chunk->count) free(take_first(list));
    if (run->feedback < 0) continue;
    if (has_records(run, run->feedback)) close_port(run, run->feedback);
    takes_returned = mg_cycles() < deadline;
  }
}
