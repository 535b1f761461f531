/* Deterministic combinators.
 *
 * Each record that enters gets a *turn*, which counts its descendants and stands for it in the
 * enclosing turn. Only the collector changes a count, when a packet tells it to. A job sends its
 * gains before the records that they count and its losses last, so no count reaches zero early.
 */
#include "runtime.h"

struct turn {
  struct gate *collector;
  const struct station *station;
  struct turn *outer;
  /* The collector's. */
  struct turn *next;
  long live;
  struct packets held;
};

static inline struct turn **turn_of(const struct layout *layout, const char *record, word depth) {
  return &AT(struct turn *, record, layout->turns[depth - 1]);
}

static void add_count(struct counts *counts, struct turn *turn, long change) {
  if (counts->length && counts->items[counts->length - 1].turn == turn) {
    counts->items[counts->length - 1].change += change;
    return;
  }
  if (counts->length == counts->room) {
    counts->room = 2 * counts->room + 8;
    struct count *items = SNetMemAlloc(counts->room * sizeof *items);
    copy_record((char *)items, (char *)counts->items, counts->length * sizeof *items);
    free(counts->items);
    counts->items = items;
  }
  counts->items[counts->length++] = (struct count){turn, change};
}

static void count_records(struct counts *counts, word depth, const struct layout *layout,
                          const char *record, long count) {
  for (; depth && count--; record += layout->stride)
    add_count(counts, *turn_of(layout, record, depth), 1);
}

static void send_to_collectors(struct counts *counts, enum cargo cargo) {
  struct packets packets = {0};
  struct packet *packet = NULL;
  for (long n = 0; n < counts->length; n++) {
    struct count count = counts->items[n];
    if (!count.change) continue;
    if (!packet || packet->gate != count.turn->collector) {
      packet = new_packet(count.turn->station, sizeof count, counts->length - n);
      packet->gate = count.turn->collector, packet->cargo = cargo, packet->count = 0;
      append_one(&packets, packet);
    }
    ((struct count *)packet->records)[packet->count++] = count;
  }
  counts->length = 0;
  deliver(packets.first, NULL);
}

static void send_counts(struct run *run) {
  if (run->gains.length) send_to_collectors(&run->gains, COUNTS);
}

/* At the end of a job. A record that became one record needs no packet. */
static void settle_counts(struct run *run) {
  if (!run->gains.items && !run->losses.items) return;
  long gains = run->gains.length, from = 0;
  for (long n = 0; n < run->losses.length; n++) {
    struct count loss = run->losses.items[n];
    long at = from;
    while (at < gains && run->gains.items[at].turn != loss.turn) at++;
    if (at < gains) run->gains.items[from = at].change -= loss.change;
    else add_count(&run->gains, loss.turn, -loss.change);
  }
  send_counts(run);
  free(run->gains.items);
  free(run->losses.items);
}

static void stamp(struct run *run, const uint32_t *stages, char *records, long count) {
  const struct station *station = run->station, *collector = station->collector;
  const struct layout *layout = station->layout;
  if (!collector) {
    count_records(&run->losses, station->turn_in, layout, records, count);
    return run_records(run, stages, records, count);
  }
  struct counts fresh = {0};
  for (char *record = records; record < records + count * layout->stride; record += layout->stride) {
    struct turn *turn = SNetMemAlloc(sizeof *turn);
    *turn = (struct turn){collector->gates + (run->gate - station->gates), collector, .live = 1};
    if (station->turn_in) turn->outer = *turn_of(layout, record, station->turn_in);
    *turn_of(layout, record, station->turn_out) = turn;
    add_count(&fresh, turn, 1);
  }
  send_to_collectors(&fresh, NEW_TURNS);
  free(fresh.items);
  count_records(&run->losses, station->turn_out, layout, records, count);
  run_records(run, stages, records, count);
}

/* Lets out what the first turn holds, and goes on to the next whenever one is over. */
static void advance_turns(struct run *run) {
  for (struct turn *turn; (turn = run->gate->first_turn);) {
    for (struct packet *held; (held = turn->held.first); free(held)) {
      turn->held.first = held->next;
      run_records(run, held->stages, held->records, 1);
    }
    if (turn->live) return;
    if (turn->outer) add_count(&run->losses, turn->outer, 1);
    run->gate->first_turn = turn->next;
    free(turn);
  }
}

static void collect(struct run *run, const struct packet *packet, char *item) {
  const struct station *station = run->station;
  struct gate *gate = run->gate;
  const struct count *count = (const struct count *)item;
  if (packet->cargo == NEW_TURNS) {
    *(gate->first_turn ? &gate->last_turn->next : &gate->first_turn) = count->turn;
    gate->last_turn = count->turn;
  } else if (packet->cargo == COUNTS) {
    count->turn->live += count->change;
  } else {
    struct turn *turn = *turn_of(station->layout, item, station->turn_in);
    turn->live--;
    if (turn == gate->first_turn) {
      run_records(run, packet->stages, item, 1);
    } else {
      struct packet *held = new_packet(station, packet->stride, 1);
      copy_stages(held->stages, packet->stages, station->stars);
      copy_record(held->records, item, packet->stride);
      append_one(&turn->held, held);
    }
  }
  advance_turns(run);
}
