/* What generated code writes to its ports becomes chunks. */
#include "runtime.h"

enum {
  /* The leader of a job merges the chunks of its runs up to the first of these sizes. */
  LEAST_PORT_RECORDS = 16,
  PORT_BYTES = 12 << 10,
  /* Sorting a chunk into buckets is quadratic. */
  MIXED_RECORDS = 16,
};

static inline void reset_port(struct run *run, word cursor) {
  run->filling[cursor] = NULL;
  run->frame.ports[cursor] = (struct port){run->spare, run->spare};
}

static inline void point_port_at(struct run *run, word cursor, struct chunk *chunk) {
  run->filling[cursor] = chunk;
  run->frame.ports[cursor] = (struct port){item_of(chunk, chunk->count), item_of(chunk, chunk->room)};
}

static inline bool has_records(const struct run *run, word cursor) {
  return run->filling[cursor] && run->frame.ports[cursor].next != run->filling[cursor]->items;
}

/* The runtime makes a request of a run as the monitor does. The run then sheds its work after the call. */
static inline void request(struct run *run) { mg_poke(&run->frame.request, 1); }

static void add_result(struct run *run, struct chunk *chunk) {
  weigh(chunk);
  if (chunk->cursor == run->feedback) return append_one(&run->returned, chunk);
  append_one(&run->harvest.results, chunk);
  run->result_bytes += chunk->bytes;
}

/* Gives each bucket its records, in order. */
static void sort_into_buckets(struct run *run, struct chunk *mixed) {
  int buckets[MIXED_RECORDS];
  for (long n = 0; n < mixed->count; n++) buckets[n] = replica_hash(mixed->station, item_of(mixed, n)) >> 24;
  for (long first = 0; first < mixed->count; first++) {
    int bucket = buckets[first];
    if (bucket < 0) continue;
    long alike = 0;
    for (long n = first; n < mixed->count; n++) alike += buckets[n] == bucket;
    struct chunk *chunk = chunk_like(mixed, alike);
    chunk->bucket = bucket;
    for (long n = first; n < mixed->count; n++)
      if (buckets[n] == bucket) add_items(chunk, item_of(mixed, n), 1), buckets[n] = -1;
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
  count_records(&run->gains, run->station->turn_out, target->layout, chunk->items, chunk->count);
  if (target->has_buckets) sort_into_buckets(run, chunk);
  else add_result(run, chunk);
}

static void close_ports(struct run *run) {
  for (word cursor = 0; run->open_ports; cursor++)
    if (run->filling[cursor]) close_port(run, cursor);
}

static struct chunk *chunk_for_port(struct run *run, word cursor, long room) {
  const struct way *way = &run->station->ways[cursor];
  long stride = way->target->layout->stride;
  room = way->target->has_buckets ? MIXED_RECORDS : most(2, least(room, PORT_BYTES / stride));
  struct chunk *chunk = new_chunk(way->target, RECORDS, stride, room);
  chunk->cursor = cursor, chunk->overtakes = way->overtakes;
  stages_behind(chunk->stages, way, run->stages);
  return chunk;
}

static struct chunk *open_port(struct run *run, word cursor, long room) {
  struct chunk *chunk = chunk_for_port(run, cursor, room);
  point_port_at(run, cursor, chunk);
  run->open_ports++;
  return chunk;
}

void snet_rt_port_full(struct run *run, word cursor) {
  if (UNLIKELY(cursor == run->station->way_count)) return grow_stack(run);
  struct chunk *chunk = run->filling[cursor];
  if (chunk) {
    long room = 2 * chunk->room;
    close_port(run, cursor);
    open_port(run, cursor, room);
    if (run->result_bytes > RUN_BYTES) request(run);
  } else {
    /* One result of each record does not fill it. */
    chunk = open_port(run, cursor, most(run->records + 1, LEAST_PORT_RECORDS));
    copy_record(chunk->items, run->spare, chunk->step);
    run->frame.ports[cursor].next += chunk->step;
  }
}

/* For a station with state, whose run has its stages in `own`. A port holds records of one stage. */
static inline void enter_stages(struct run *run, const uint32_t *stages) {
  uint32_t *own = (uint32_t *)run->stages;
  if (LIKELY(!compare_keys(own, stages, run->station->stars))) return;
  for (word cursor = 0; cursor < run->station->way_count; cursor++)
    if (run->filling[cursor] && run->station->ways[cursor].keep) close_port(run, cursor);
  copy_stages(own, stages, run->station->stars);
}

/* Takes records through the region of a station with state. */
static void run_records(struct run *run, const uint32_t *stages, char *records, long count) {
  enter_stages(run, stages);
  run->frame.current = records;
  run->frame.end = records + count * run->station->layout->stride;
  run->station->run_region(&run->frame);
}
