/* What the stations with state do with their input. */
#include "runtime.h"

/* have_distinct_replicas compares at most this many records with each other. */
enum { MAX_COMPARED = 64 };

static void write_trigger(char *record, const struct station *station, word number) {
  const struct member *trigger = &station->members[number];
  memset(record, 0, station->layout->stride);
  AT(word, record, trigger->mask) |= trigger->bit;
}

/* The first record of a replica and stage is preceded by the triggers of its initialisers. They get
 * the record's split values and sequence entries. */
static void enter_once(struct run *run, const uint32_t *stages, char *record) {
  const struct station *station = run->station;
  const struct layout *layout = station->layout;
  KEY(key, station, stages, record);
  word *started = look_up(run->table, key, 1);
  for (; *started < station->member_count; ++*started) {
    word words[layout->stride / sizeof(word)];
    char *trigger = (char *)words;
    write_trigger(trigger, station, *started);
    for (word n = 0; n < station->splits; n++)
      AT(uint32_t, trigger, layout->keys[n]) = key.words[n];
    for (word n = 0; n < station->seq_depth_in; n++)
      AT(word, trigger, layout->seq_nos[n]) = AT(word, record, layout->seq_nos[n]);
    for (const struct member *field = station->inherited;
         field < station->inherited + station->inherited_count; field++) {
      if (!has_label(record, field)) continue;
      AT(c4snet_data_t *, trigger, field->offset) =
          C4SNetShallowCopy(AT(c4snet_data_t *, record, field->offset));
      AT(word, trigger, field->mask) |= field->bit;
    }
    run_records(run, stages, trigger, 1);
  }
  run_records(run, stages, record, 1);
}

/* The fields of output records lie in the caches of many cores. Loads do not block, so these fetch
 * them in parallel. */
static void prefetch_fields(const struct layout *layout, const char *record, const char *end) {
  for (; layout->field_count && record < end; record += layout->stride) {
    EACH_FIELD(member, layout, record) {
      const word *field = AT(const word *, record, member->offset);
      /* `free` reads the word before the field. The field's first word is skipped, because other
       * owners may be changing the count in it. */
      if (field) __asm__ volatile("ld x0, %0\n\tld x0, %1" : : "m"(field[-1]), "m"(field[1]));
    }
  }
}

static void take_records(struct run *run, const struct chunk *chunk, char *records, long count) {
  const struct station *station = run->station;
  char *end = records + count * chunk->step;
  if (station->kind == SEQUENCER) return enter_sequencer(run, chunk->stages, records, count);
  if (station->kind != REORDER_BUFFER)
    count_records(&run->losses, station->seq_depth_in, station->layout, records, count);
  if (station->kind == OUTPUT) prefetch_fields(station->layout, records, end);
  if (station->kind == OBSERVE || station->kind == OUTPUT)
    send_message(MSG_RECORDS, station, 0, station->layout, records, count);
  if (station->kind == OBSERVE) return run_records(run, chunk->stages, records, count);
  for (char *record = records; record < end; record += chunk->step) {
    switch (station->kind) {
    case ONCE: enter_once(run, chunk->stages, record); break;
    case FOLD: fold_record(run, chunk->stages, record); break;
    case REORDER_BUFFER: enter_reorder_buffer(run, chunk, record); break;
    case OUTPUT: release_record(station->layout, record); break;
    default: synchronise(run, chunk->stages, record);
    }
  }
}

/* Takes some of the records that are left in a chunk, at most `count`, all of one partition. */
static void take_from_chunk(struct run *run, struct chunk *chunk, long count, bool may_return) {
  const struct station *station = run->station;
  char *first = item_of(chunk, chunk->taken);
  run->table = station->tables;
  if (station->partitions > 1) {
    long partition = partition_of(station, first), alike = 1;
    run->table += partition;
    if (run->job->form == PARTITIONED) alike = count;
    while (alike < count && partition_of(station, first + alike * chunk->step) == partition)
      alike++;
    count = alike;
  }
  if (station->run_join_loop && !run->table->is_general)
    return join_pairs(run, chunk, count, may_return);
  chunk->taken += count;
  take_records(run, chunk, first, count);
}

/* Whether the records that were fed back are few, and all belong to different replicas. */
COLD static bool have_distinct_replicas(const struct station *station, struct chunks returned) {
  uint32_t hashes[MAX_COMPARED];
  long count = 0;
  for (const struct chunk *chunk = returned.first; chunk; chunk = chunk->next) {
    if (count + chunk->count - chunk->taken > MAX_COMPARED) return false;
    for (long at = chunk->taken; at < chunk->count; at++) {
      hashes[count] = replica_hash(station, item_of(chunk, at));
      for (long n = 0; n < count; n++)
        if (hashes[n] == hashes[count]) return false;
      count++;
    }
  }
  return true;
}

/* Runs a station with state. A run that includes the body of its state loop takes the records that
 * are fed back ahead of its input, until its time is up. A replica's records on the feedback edge
 * keep their order, so one may return to its cell at once only if no other of that replica is on
 * the edge. */
static void run_state(struct run *run) {
  word deadline = run->began + LONG_RUN_CYCLES;
  bool takes_returned = true;
  /* The input may have been caused by an exit that came after these, so it never passes them. */
  const struct chunk *last_earlier = run->returned.first ? run->returned.last : NULL;
  bool is_distinct = run->feedback >= 0 && run->returned.first &&
                     have_distinct_replicas(run->station, run->returned);
  for (struct chunk *chunk;;) {
    bool is_returned = takes_returned && run->returned.first;
    struct chunks *list = is_returned ? &run->returned : &run->input;
    if (!(chunk = list->first)) return;
    long count = chunk->count - chunk->taken, before = chunk->taken;
    bool may_return = run->feedback >= 0 && !(is_returned ? chunk->next : run->returned.first);
    const struct chunk *last_returned = run->returned.last;
    if (is_returned && is_distinct) may_return = true;
    else if (may_return && is_returned && count > 1) {
      count--;
      may_return = false;
    }
    run->frame.join_loop.calls = 0;
    take_from_chunk(run, chunk, count, may_return);
    if (run->has_shed) return;
    run->records += max(chunk->taken - before, run->frame.join_loop.calls);
    if (chunk->taken == chunk->count) {
      if (chunk == last_earlier) last_earlier = NULL;
      free(take_first(list));
    }
    if (run->feedback < 0) continue;
    if (has_records(run, run->feedback)) close_port(run, run->feedback);
    is_distinct &= run->returned.first && run->returned.last == last_returned;
    takes_returned = mg_cycles() < deadline || (last_earlier && run->input.first);
  }
}
