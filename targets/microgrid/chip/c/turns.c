/* Deterministic combinators.
 *
 * Each record that enters gets a *turn*, which counts its descendants and stands for it in the
 * enclosing turn. Only the collector changes a count, when a notice tells it to. A run's notices are
 * delivered before its results, with its gains ahead of its losses, so no count reaches zero early.
 */
#include "runtime.h"

/* How far ahead a loss looks for a gain that it cancels. */
enum { CANCELLING_DISTANCE = 2 };

/* The turns of one replica and stage of a combinator, oldest first. */
struct turns {
  struct turn *first, *last;
};

struct turn {
  struct station *collector;
  struct turn *outer;
  /* For mg_peek. */
  word is_first;
  /* The collector's. */
  struct turns *turns;
  struct turn *next;
  long live;
  struct chunks held;
  /* The collector's split values, and then its stages. */
  uint32_t key[];
};

static inline struct turn **turn_of(const struct layout *layout, const char *record, word depth) {
  return &AT(struct turn *, record, layout->turns[depth - 1]);
}

static inline const uint32_t *stages_of(const struct turn *turn) {
  return turn->key + turn->collector->splits;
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

static inline void count_records(struct counts *counts, word depth, const struct layout *layout,
                                 const char *record, long count) {
  for (; depth && count--; record += layout->stride)
    add_count(counts, *turn_of(layout, record, depth), 1);
}

/* Counts outputs of a box's call for a record. */
static inline void count_outputs(struct counts *counts, const struct station *box, const char *parent,
                                 long count) {
  if (box->turn_in && count) add_count(counts, *turn_of(box->layout, parent, box->turn_in), count);
}

/* Turns counts into notices, and empties their list. */
static void post(struct run *run, struct counts *counts, enum cargo cargo) {
  struct chunk *chunk = NULL;
  for (long n = 0; n < counts->length; n++) {
    struct count *count = &counts->items[n];
    struct station *collector = count->turn->collector;
    if (!count->change) continue;
    if (!chunk || chunk->station != collector ||
        compare_keys(chunk->stages, stages_of(count->turn), collector->stars)) {
      chunk = new_chunk(collector, cargo, sizeof *count, counts->length - n);
      chunk->bytes = sizeof *chunk + chunk->room * chunk->step;
      copy_stages(chunk->stages, stages_of(count->turn), collector->stars);
      append_one(&run->harvest.notices, chunk);
    }
    add_items(chunk, (char *)count, 1);
  }
  free(counts->items);
  *counts = (struct counts){0};
}

/* Posts all gains and losses so far. A record that became one record needs no notice. */
static void settle_counts(struct run *run) {
  if (LIKELY(!run->gains.items && !run->losses.items)) return;
  long gains = run->gains.length, from = 0;
  for (long n = 0; n < run->losses.length; n++) {
    struct count loss = run->losses.items[n];
    long at = from, end = least(gains, from + CANCELLING_DISTANCE);
    while (at < end && run->gains.items[at].turn != loss.turn) at++;
    if (at < end && run->gains.items[at].change >= loss.change)
      run->gains.items[at].change -= loss.change, from = at + 1;
    else add_count(&run->gains, loss.turn, -loss.change);
  }
  post(run, &run->gains, COUNTS);
  free(run->losses.items);
  run->losses = (struct counts){0};
}

static void start_turns(struct run *run, const uint32_t *stages, char *records, long count) {
  const struct station *station = run->station;
  const struct layout *layout = station->layout;
  if (!station->collector) {
    count_records(&run->losses, station->turn_in, layout, records, count);
    return run_records(run, stages, records, count);
  }
  struct counts fresh = {0};
  for (char *record = records; record < records + count * layout->stride; record += layout->stride) {
    struct turn *turn = SNetMemAlloc(sizeof *turn + (station->splits + station->stars) * sizeof(uint32_t));
    *turn = (struct turn){station->collector, .live = 1};
    make_key(turn->key, station, stages, record);
    if (station->turn_in) turn->outer = *turn_of(layout, record, station->turn_in);
    *turn_of(layout, record, station->turn_out) = turn;
    add_count(&fresh, turn, 1);
  }
  post(run, &fresh, NEW_TURNS);
  count_records(&run->losses, station->turn_out, layout, records, count);
  run_records(run, stages, records, count);
}

/* Lets out what the first turn holds, and goes on to the next whenever one is over. */
static void advance_turns(struct run *run, struct turns *turns) {
  for (struct turn *turn; (turn = turns->first); free(turn)) {
    mg_poke(&turn->is_first, true);
    for (struct chunk *held; (held = take_first(&turn->held)); free(held)) {
      run->table->stored--, run->table->stored_bytes -= held->bytes;
      run_records(run, held->stages, held->items, 1);
    }
    if (turn->live) return;
    if (turn->outer) add_count(&run->losses, turn->outer, 1);
    turns->first = turn->next;
  }
  forget(run->table, turns);
}

static void collect(struct run *run, const struct chunk *chunk, char *item) {
  const struct station *station = run->station;
  const struct count *count = (const struct count *)item;
  struct turn *turn = chunk->cargo == RECORDS ? *turn_of(station->layout, item, station->turn_in) : count->turn;
  if (chunk->cargo == NEW_TURNS) {
    struct turns *turns = look_up(run->table, (struct key){turn->key, station->splits + station->stars}, 2);
    *(turns->first ? &turns->last->next : &turns->first) = turn;
    turns->last = turn;
    turn->turns = turns;
  } else if (chunk->cargo == COUNTS) {
    turn->live += count->change;
  } else if (turn->live--, turn == turn->turns->first) {
    run_records(run, chunk->stages, item, 1);
  } else {
    struct chunk *held = chunk_like(chunk, 1);
    add_items(held, item, 1);
    weigh(held);
    run->table->stored++, run->table->stored_bytes += held->bytes;
    append_one(&turn->held, held);
  }
  if (turn == turn->turns->first) advance_turns(run, turn->turns);
}

/* For the scheduler: whether the outputs of a box's call would only add to a full collector. */
static bool waits_for_turn(const struct station *box, const char *record) {
  struct turn *turn = box->turn_in ? *turn_of(box->layout, record, box->turn_in) : NULL;
  for (; turn; turn = turn->outer)
    if (holds_too_much(turn->collector->queue) && !mg_peek(&turn->is_first)) return true;
  return false;
}
