/* The ports that generated code writes records to. Each open port fills a chunk. */
#include "runtime.h"

enum {
  /* The least capacity of a port's first chunk. A job's leader merges chunks with fewer records. */
  MIN_PORT_RECORDS = 16,
  PORT_BYTES = 12 << 10,
  /* The capacity of a port to a station with buckets. It is small because sorting into buckets is
   * quadratic. */
  MIXED_RECORDS = 16,
};

static inline void reset_port(struct run *run, word cursor) {
  run->filling[cursor] = NULL;
  run->frame.ports[cursor] = (struct port){run->spare, run->spare};
}

static inline void point_port_at(struct run *run, word cursor, struct chunk *chunk) {
  run->filling[cursor] = chunk;
  run->frame.ports[cursor] =
      (struct port){item_of(chunk, chunk->count), item_of(chunk, chunk->room)};
}

static inline bool has_records(const struct run *run, word cursor) {
  return run->filling[cursor] && run->frame.ports[cursor].next != run->filling[cursor]->items;
}

/* Asks a run to shed its work when it next leaves a box's code. */
static inline void request(struct run *run) { mg_poke(&run->frame.request, 1); }

static void add_result(struct run *run, struct chunk *chunk) {
  measure_bytes(chunk);
  if (chunk->cursor == run->feedback) return append_one(&run->returned, chunk);
  append_one(&run->produced.results, chunk);
  run->result_bytes += chunk->bytes;
}

/* Replaces a chunk by one for each bucket, and keeps the order within each. */
static void sort_into_buckets(struct run *run, struct chunk *mixed) {
  int buckets[MIXED_RECORDS];
  for (long n = 0; n < mixed->count; n++)
    buckets[n] = replica_hash(mixed->station, item_of(mixed, n)) >> 24;
  for (long first = 0; first < mixed->count; first++) {
    int bucket = buckets[first];
    if (bucket < 0) continue;
    long alike = 0;
    for (long n = first; n < mixed->count; n++) alike += buckets[n] == bucket;
    struct chunk *chunk = chunk_like(mixed, alike);
    chunk->bucket = bucket;
    for (long n = first; n < mixed->count; n++)
      if (buckets[n] == bucket) {
        add_items(chunk, item_of(mixed, n), 1);
        buckets[n] = -1;
      }
    add_result(run, chunk);
  }
  free(mixed);
}

static void close_port(struct run *run, word cursor) {
  struct chunk *chunk = run->filling[cursor];
  const struct station *target = chunk->station;
  chunk->count = (run->frame.ports[cursor].next - chunk->items) / chunk->step;
  reset_port(run, cursor);
  run->open_ports--;
  if (!chunk->count) return free(chunk);
  count_records(&run->gains, run->station->seq_depth_out, target->layout, chunk->items,
                chunk->count);
  if (target->has_buckets) sort_into_buckets(run, chunk);
  else add_result(run, chunk);
}

static void close_ports(struct run *run) {
  for (word cursor = 0; run->open_ports; cursor++)
    if (run->filling[cursor]) close_port(run, cursor);
}

static struct chunk *chunk_for_port(struct run *run, word cursor, long room) {
  const struct port_plan *plan = &run->station->port_plans[cursor];
  long stride = plan->target->layout->stride;
  room = plan->target->has_buckets ? MIXED_RECORDS : max(2, min(room, PORT_BYTES / stride));
  struct chunk *chunk = new_chunk(plan->target, RECORDS, stride, room);
  chunk->cursor = cursor;
  chunk->overtakes = plan->overtakes;
  stages_after_port(chunk->stages, plan, run->stages);
  return chunk;
}

static struct chunk *open_port(struct run *run, word cursor, long room) {
  struct chunk *chunk = chunk_for_port(run, cursor, room);
  point_port_at(run, cursor, chunk);
  run->open_ports++;
  return chunk;
}

void snet_rt_port_full(struct run *run, word cursor) {
  if (UNLIKELY(cursor == run->station->port_count)) return grow_stack(run);
  struct chunk *chunk = run->filling[cursor];
  if (chunk) {
    long room = 2 * chunk->room;
    close_port(run, cursor);
    open_port(run, cursor, room);
    if (run->result_bytes > RUN_BYTES) request(run);
  } else {
    /* The port was closed, so its first record is in `spare`. Size the chunk so that one result for
     * each input does not fill it. */
    chunk = open_port(run, cursor, max(run->records + 1, MIN_PORT_RECORDS));
    copy_record(chunk->items, run->spare, chunk->step);
    run->frame.ports[cursor].next += chunk->step;
  }
}

/* Sets the current stages of a run at a station with state. A chunk holds records of one stage, so
 * the ports that keep stage numbers are closed first. */
static inline void enter_stages(struct run *run, const uint32_t *stages) {
  uint32_t *own = (uint32_t *)run->stages;
  if (LIKELY(!compare_keys(own, stages, run->station->stars))) return;
  for (word cursor = 0; cursor < run->station->port_count; cursor++)
    if (run->filling[cursor] && run->station->port_plans[cursor].keep) close_port(run, cursor);
  copy_stages(own, stages, run->station->stars);
}

/* Takes records through the region of a station with state. */
static void run_records(struct run *run, const uint32_t *stages, char *records, long count) {
  enter_stages(run, stages);
  run->frame.current = records;
  run->frame.end = records + count * run->station->layout->stride;
  run->station->run_region(&run->frame);
}
