/* A thread that runs a whole feedback loop, while that holds only a few cheap records.
 *
 * The ports between the loop's stations are its queues. The thread empties each in turn, in the order of
 * the stations. Whatever is in them when it stops is delivered like any other result.
 */
#include "runtime.h"

/* The clock is read after so many rounds of generated code. */
enum { MOST_ROUNDS = 16 };

/* Records that have left a full port would be overtaken. */
static inline bool may_go_on(const struct run *run) { return !run->has_shed && !run->harvest.results.first; }

/* Takes all records of a chunk through its station. */
static void visit(struct run *run, struct chunk *chunk, char *end) {
  struct station *station = run->station = chunk->station;
  char *first = item_of(chunk, chunk->taken);
  if (!has_state(station)) {
    run->top.cursor.next = first, run->top.cursor.end = end;
    return station->run_segment(&run->frame, &run->top.cursor);
  }
  chunk->count = (end - chunk->items) / chunk->step;
  while (chunk->taken < chunk->count) take_stretch(run, chunk, chunk->count - chunk->taken, false);
  chunk->count = chunk->taken = 0;
}

/* Gives whether any port had records. */
static bool go_round(struct run *run, struct chunk **emptied) {
  const struct station *head = run->job->station;
  bool has_moved = false;
  for (word n = 0; n <= head->loop_length && may_go_on(run); n++) {
    word cursor = head->loop_cursors[n];
    if (!has_records(run, cursor)) continue;
    struct chunk *chunk = run->filling[cursor];
    char *end = run->frame.ports[cursor].next;
    /* The station may write to this very port. */
    point_port_at(run, cursor, emptied[n] ?: chunk_like(chunk, chunk->room));
    visit(run, emptied[n] = chunk, end);
    has_moved = true;
  }
  return has_moved;
}

/* Tells generated code what it may take from each port. */
static void set_stops(struct run *run) {
  const struct station *head = run->job->station;
  for (word n = 0; n <= head->loop_length; n++) {
    word cursor = head->loop_cursors[n];
    struct chunk *chunk = run->filling[cursor] ?: open_port(run, cursor, LEAST_PORT_RECORDS);
    const struct station *station = chunk->station;
    word stored = 0;
    for (word partition = 0; partition < station->partitions; partition++) stored |= station->tables[partition].stored;
    run->stops[n] = (struct stop){chunk->items, stored ? NULL : item_of(chunk, 1 + has_state(station))};
  }
}

static void run_circuit(struct run *run) {
  const struct station *head = run->job->station;
  word count = head->loop_length + 1;
  struct chunk *emptied[count];
  struct stop stops[count];
  for (word n = 0; n < count; n++) emptied[n] = NULL;
  for (struct chunk *chunk; (chunk = take_first(&run->input)); free(chunk))
    visit(run, chunk, item_of(chunk, chunk->count));
  run->records = 1, run->stops = stops;
  for (long rounds = 1; may_go_on(run) && mg_cycles() - run->began < LONG_RUN_CYCLES;) {
    set_stops(run);
    run->station = run->job->station;
    long left = head->run_circuit(&run->frame, stops, rounds);
    run->records += rounds - left;
    if (!left) rounds = least(2 * rounds, MOST_ROUNDS);
    else if (go_round(run, emptied)) run->records++;
    else break;
  }
  run->stops = NULL;
  for (word n = 0; n < count; n++) free(emptied[n]);
}
