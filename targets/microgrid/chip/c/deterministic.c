/* Deterministic combinators: the sequencer and the reorder buffer.
 *
 * The sequencer gives each record that enters a *sequence entry*, whose address serves as its
 * sequence number. The entry counts the record's live descendants, and itself counts as one
 * descendant in the enclosing combinator.
 *
 * A run lists the records that it produces as *gains* and those that it consumes as *losses*, and
 * sends the differences to the reorder buffer as count deltas. Only the reorder buffer changes a
 * count. A run's deltas are delivered before its results, with gains ahead of losses, so no count
 * reaches zero early.
 */
#include "runtime.h"

/* How many gains are searched for one that a loss cancels. */
enum { CANCELLING_DISTANCE = 2 };

/* The entries of one replica and stage of a combinator, oldest first. */
struct seq_queue {
  struct seq_entry *first, *last;
};

struct seq_entry {
  struct station *reorder_buffer;
  struct seq_entry *outer;
  /* Polled: whether it is the oldest of its queue, so that its results leave at once. */
  word is_first;
  /* Only the reorder buffer uses these four: the entry's queue, the next entry in it, the number of
   * live descendants, and the results that wait. */
  struct seq_queue *queue;
  struct seq_entry *next;
  long live;
  struct chunks held;
  /* The reorder buffer's split values, and then its stages. */
  uint32_t key[];
};

static inline struct seq_entry **seq_of(const struct layout *layout, const char *record,
                                        word depth) {
  return &AT(struct seq_entry *, record, layout->seq_nos[depth - 1]);
}

static inline const uint32_t *stages_of(const struct seq_entry *seq) {
  return seq->key + seq->reorder_buffer->splits;
}

static void add_delta(struct count_deltas *counts, struct seq_entry *seq, long change) {
  if (counts->length && counts->items[counts->length - 1].seq == seq) {
    counts->items[counts->length - 1].change += change;
    return;
  }
  if (counts->length == counts->room) {
    counts->room = 2 * counts->room + 8;
    struct count_delta *items = SNetMemAlloc(counts->room * sizeof *items);
    copy_record((char *)items, (char *)counts->items, counts->length * sizeof *items);
    free(counts->items);
    counts->items = items;
  }
  counts->items[counts->length++] = (struct count_delta){seq, change};
}

static inline void count_records(struct count_deltas *counts, word depth,
                                 const struct layout *layout, const char *record, long count) {
  for (; depth && count--; record += layout->stride)
    add_delta(counts, *seq_of(layout, record, depth), 1);
}

/* Counts `count` outputs of the box call whose input was `parent`. */
static inline void count_outputs(struct count_deltas *counts, const struct station *box,
                                 const char *parent, long count) {
  if (box->seq_depth_in && count)
    add_delta(counts, *seq_of(box->layout, parent, box->seq_depth_in), count);
}

/* Turns a list of deltas into notices, and empties it. */
static void post_deltas(struct run *run, struct count_deltas *counts, enum item_kind item_kind) {
  struct chunk *chunk = NULL;
  for (long n = 0; n < counts->length; n++) {
    struct count_delta *count = &counts->items[n];
    struct station *reorder_buffer = count->seq->reorder_buffer;
    if (!count->change) continue;
    if (!chunk || chunk->station != reorder_buffer ||
        compare_keys(chunk->stages, stages_of(count->seq), reorder_buffer->stars)) {
      chunk = new_chunk(reorder_buffer, item_kind, sizeof *count, counts->length - n);
      chunk->bytes = sizeof *chunk + chunk->room * chunk->step;
      copy_stages(chunk->stages, stages_of(count->seq), reorder_buffer->stars);
      append_one(&run->produced.notices, chunk);
    }
    add_items(chunk, (char *)count, 1);
  }
  free(counts->items);
  *counts = (struct count_deltas){0};
}

/* Posts all gains and losses so far. A record that became one record needs no notice. */
static void settle_counts(struct run *run) {
  if (LIKELY(!run->gains.items && !run->losses.items)) return;
  long gains = run->gains.length, from = 0;
  for (long n = 0; n < run->losses.length; n++) {
    struct count_delta loss = run->losses.items[n];
    long at = from, end = min(gains, from + CANCELLING_DISTANCE);
    while (at < end && run->gains.items[at].seq != loss.seq) at++;
    if (at < end && run->gains.items[at].change >= loss.change) {
      run->gains.items[at].change -= loss.change;
      from = at + 1;
    } else {
      add_delta(&run->gains, loss.seq, -loss.change);
    }
  }
  post_deltas(run, &run->gains, COUNT_DELTAS);
  free(run->losses.items);
  run->losses = (struct count_deltas){0};
}

/* The sequencer. It gives each record a new entry, and announces those to the reorder buffer. */
static void enter_sequencer(struct run *run, const uint32_t *stages, char *records, long count) {
  const struct station *station = run->station;
  const struct layout *layout = station->layout;
  if (!station->reorder_buffer) {
    count_records(&run->losses, station->seq_depth_in, layout, records, count);
    return run_records(run, stages, records, count);
  }
  struct count_deltas fresh = {0};
  for (char *record = records; record < records + count * layout->stride;
       record += layout->stride) {
    struct seq_entry *seq =
        SNetMemAlloc(sizeof *seq + (station->splits + station->stars) * sizeof(uint32_t));
    *seq = (struct seq_entry){station->reorder_buffer, .live = 1};
    make_key(seq->key, station, stages, record);
    if (station->seq_depth_in) seq->outer = *seq_of(layout, record, station->seq_depth_in);
    *seq_of(layout, record, station->seq_depth_out) = seq;
    add_delta(&fresh, seq, 1);
  }
  post_deltas(run, &fresh, NEW_SEQS);
  count_records(&run->losses, station->seq_depth_out, layout, records, count);
  run_records(run, stages, records, count);
}

/* Releases the results that the oldest entry holds, and moves on to the next entry whenever one has
 * no live descendants. */
static void advance_queue(struct run *run, struct seq_queue *queue) {
  for (struct seq_entry *seq; (seq = queue->first); free(seq)) {
    mg_poke(&seq->is_first, true);
    for (struct chunk *held; (held = take_first(&seq->held)); free(held)) {
      run->table->stored--;
      run->table->stored_bytes -= held->bytes;
      run_records(run, held->stages, held->items, 1);
    }
    if (seq->live) return;
    if (seq->outer) add_delta(&run->losses, seq->outer, 1);
    queue->first = seq->next;
  }
  remove_entry(run->table, queue);
}

/* The reorder buffer takes one item: a new entry, a count delta or a result. */
static void enter_reorder_buffer(struct run *run, const struct chunk *chunk, char *item) {
  const struct station *station = run->station;
  const struct count_delta *count = (const struct count_delta *)item;
  struct seq_entry *seq = chunk->item_kind == RECORDS
                              ? *seq_of(station->layout, item, station->seq_depth_in)
                              : count->seq;
  if (chunk->item_kind == NEW_SEQS) {
    struct seq_queue *queue =
        look_up(run->table, (struct key){seq->key, station->splits + station->stars}, 2);
    *(queue->first ? &queue->last->next : &queue->first) = seq;
    queue->last = seq;
    seq->queue = queue;
  } else if (chunk->item_kind == COUNT_DELTAS) {
    seq->live += count->change;
  } else {
    seq->live--;
    if (seq == seq->queue->first) {
      run_records(run, chunk->stages, item, 1);
    } else {
      struct chunk *held = chunk_like(chunk, 1);
      add_items(held, item, 1);
      measure_bytes(held);
      run->table->stored++;
      run->table->stored_bytes += held->bytes;
      append_one(&seq->held, held);
    }
  }
  if (seq == seq->queue->first) advance_queue(run, seq->queue);
}

/* For the scheduler: whether the outputs of a box call would only wait in a reorder buffer that is
 * full. */
static bool waits_in_reorder_buffer(const struct station *box, const char *record) {
  struct seq_entry *seq =
      box->seq_depth_in ? *seq_of(box->layout, record, box->seq_depth_in) : NULL;
  for (; seq; seq = seq->outer)
    if (holds_too_much(seq->reorder_buffer->queue) && !mg_peek(&seq->is_first)) return true;
  return false;
}
