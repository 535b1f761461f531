/* A *circuit* is a feedback loop that one thread runs as a whole, while it holds only a few cheap
 * records.
 *
 * The ports between the loop's stations serve as its queues. In each *round*, the thread empties
 * them in the order of the stations. Whatever they hold when it stops is delivered like any other
 * result.
 */
#include "runtime.h"

/* Generated code runs at most this many rounds between two readings of the clock. */
enum { MAX_ROUNDS = 16 };

/* The circuit stops once a full port has been flushed to the results, because later records would
 * overtake those. */
static inline bool may_go_on(const struct run *run) {
  return !run->has_shed && !run->produced.results.first;
}

/* Takes all records of a chunk through its station. */
static void run_chunk(struct run *run, struct chunk *chunk, char *end) {
  struct station *station = run->station = chunk->station;
  char *first = item_of(chunk, chunk->taken);
  if (!has_state(station)) {
    run->top.cursor.next = first;
    run->top.cursor.end = end;
    return station->run_segment(&run->frame, &run->top.cursor);
  }
  chunk->count = (end - chunk->items) / chunk->step;
  while (chunk->taken < chunk->count)
    take_from_chunk(run, chunk, chunk->count - chunk->taken, false);
  chunk->count = chunk->taken = 0;
}

/* Runs one round without the circuit's generated code. `emptied` has a spare chunk, or null, for
 * each port. Returns whether any port had records. */
static bool run_round(struct run *run, struct chunk **emptied) {
  const struct station *head = run->job->station;
  bool has_moved = false;
  for (word n = 0; n <= head->loop_length && may_go_on(run); n++) {
    word cursor = head->loop_cursors[n];
    if (!has_records(run, cursor)) continue;
    struct chunk *chunk = run->filling[cursor];
    char *end = run->frame.ports[cursor].next;
    /* The port gets another chunk first, because the station may write to the port that it
     * reads. */
    point_port_at(run, cursor, emptied[n] ?: chunk_like(chunk, chunk->room));
    run_chunk(run, emptied[n] = chunk, end);
    has_moved = true;
  }
  return has_moved;
}

/* Tells generated code what it may take from each port. See `Stop` of snet-abi. */
static void set_stops(struct run *run) {
  const struct station *head = run->job->station;
  for (word n = 0; n <= head->loop_length; n++) {
    word cursor = head->loop_cursors[n];
    struct chunk *chunk = run->filling[cursor] ?: open_port(run, cursor, MIN_PORT_RECORDS);
    const struct station *station = chunk->station;
    word stored = 0;
    for (word partition = 0; partition < station->partitions; partition++)
      stored |= station->tables[partition].stored;
    run->stops[n] =
        (struct stop){chunk->items, stored ? NULL : item_of(chunk, 1 + has_state(station))};
  }
}

static void run_circuit(struct run *run) {
  const struct station *head = run->job->station;
  word count = head->loop_length + 1;
  struct chunk *emptied[count];
  struct stop stops[count];
  for (word n = 0; n < count; n++) emptied[n] = NULL;
  for (struct chunk *chunk; (chunk = take_first(&run->input)); free(chunk))
    run_chunk(run, chunk, item_of(chunk, chunk->count));
  run->records = 1;
  run->stops = stops;
  for (long rounds = 1; may_go_on(run) && mg_cycles() - run->began < LONG_RUN_CYCLES;) {
    set_stops(run);
    run->station = run->job->station;
    long left = head->run_circuit(&run->frame, stops, rounds);
    run->records += rounds - left;
    if (!left) rounds = min(2 * rounds, MAX_ROUNDS);
    else if (run_round(run, emptied)) run->records++;
    else break;
  }
  run->stops = NULL;
  for (word n = 0; n < count; n++) free(emptied[n]);
}
