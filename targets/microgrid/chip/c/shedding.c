/* A run *sheds* its work by handing everything but the current box call back to the scheduler: its
 * results so far, that call's outputs, and the input that it has not begun. The run does so itself
 * between calls or within C4SNetOut. The monitor does it for a run that it has preempted in a slow
 * call.
 *
 * The work becomes pieces before and after the run's own. A run of a state loop or circuit gives up
 * its claim, and gets a piece in the lane of the box, which is empty.
 */
#include "runtime.h"

enum { FIRST_PAUSE = 512 };

/* The work that a run has shed, on its way to `publish`. */
struct shedding {
  struct run *run;
  struct station *box;
  struct produced produced;
  struct chunk *outputs;
  /* `later` follows the call in its lane, and `unread` goes back to the front of other lanes. Both
   * are in stream order. */
  struct chunks later, unread;
  /* The input record of the call if that is still running, or null. */
  const char *record;
  /* The measured cycles for one item of the run's own input if some of that is shed, or zero. */
  word cost;
  bool is_preempted;
};

static inline char *outbox_start(const struct run *run) {
  return run->overflow ? run->overflow->items : (char *)run->frame.outbox;
}

/* Whether the run has anything to shed besides its outbox. The monitor asks this of a running
 * thread. */
static bool has_work_to_shed(struct run *run) {
  return mg_peek(&run->level) != mg_peek(&run->emptied_level) ||
         mg_peek(&run->top.cursor.next) < mg_peek(&run->top.cursor.end) ||
         mg_peek(&run->open_ports) || mg_peek(&run->produced.results.first) ||
         mg_peek(&run->input.first) || mg_peek(&run->returned.first) ||
         (run->job->form != SLICED && !mg_peek(&run->has_shed));
}

static struct chunk *copy_items(struct run *run, struct station *station, const char *parent,
                                const char *from, long count) {
  long step = parent ? station->step : station->layout->stride;
  struct chunk *chunk = new_chunk(station, parent ? OUTPUTS : RECORDS, step, count);
  copy_stages(chunk->stages, run->stages, station->stars);
  add_items(chunk, from, count);
  if (parent) copy_record(chunk->parent, parent, station->layout->stride);
  if (parent) chunk->bytes = count * step;
  else measure_bytes(chunk);
  return chunk;
}

/* Returns a chunk of the outbox's entries up to `end`, or null if there are none. With `may_take`,
 * an overflow chunk is used instead of a copy. */
static struct chunk *shed_outputs(struct run *run, struct station *box, const char *end,
                                  bool may_take) {
  char *from = outbox_start(run) + run->shed_bytes;
  long count = (end - from) / box->step;
  if (!count) return NULL;
  struct chunk *chunk = run->overflow;
  if (may_take && chunk) {
    chunk->items = from;
    chunk->count = count;
    chunk->bytes = count * box->step;
    copy_stages(chunk->stages, run->stages, box->stars);
    copy_record(chunk->parent, run->frame.current, box->layout->stride);
    run->overflow = NULL;
  } else {
    chunk = copy_items(run, box, run->frame.current, from, count);
    run->shed_bytes += count * box->step;
  }
  long allocated = mg_peek(&run->allocated);
  chunk->bytes += allocated - run->accounted;
  mg_poke(&run->accounted, allocated);
  return chunk;
}

static void shed_levels(struct run *run, struct shedding *shedding) {
  for (struct level *level = run->level; level; level = level->outer) {
    struct cursor *cursor = &level->cursor;
    if (cursor->next >= cursor->end) continue;
    struct station *station = cursor->parent ? station_of(cursor->call) : run->station;
    long count =
        (cursor->end - cursor->next) / (cursor->parent ? station->step : station->layout->stride);
    append_one(&shedding->later, copy_items(run, station, cursor->parent, cursor->next, count));
    if (cursor->parent) count_outputs(&run->gains, station, cursor->parent, count);
    else count_records(&run->gains, station->seq_depth_in, station->layout, cursor->next, count);
    cursor->end = cursor->next;
    if (level == &run->top && run->job->form == SLICED)
      shedding->cost = (mg_cycles() - run->began) / (run->records -= count);
  }
  run->emptied_level = run->level;
}

static void shed_state_loop(struct run *run) {
  const struct station *zip = run->station;
  struct join_loop *loop = &run->frame.join_loop;
  struct chunk *chunk = run->joining;
  const char *next = leave_join_loop(run);
  count_records(&run->gains, zip->seq_depth_in, zip->layout, next,
                (loop->end - next) / chunk->step);
  chunk->taken = (next - chunk->items) / chunk->step;
  loop->end = loop->one_fed_back = NULL;
}

static void add_unread(struct chunks *unread, struct chunks chunks) {
  for (struct chunk *chunk; (chunk = take_first(&chunks));) {
    if (chunk->taken == chunk->count) {
      free(chunk);
      continue;
    }
    chunk->bytes = max(chunk->bytes, chunk->count * chunk->step);
    append_one(unread, chunk);
  }
}

/* Enters the work that a run has shed into the scheduler's lanes. */
MG_SECTION(publish, address, unused) {
  struct shedding *shedding = (struct shedding *)address;
  struct run *run = shedding->run;
  struct job *job = run->job;
  struct station *box = shedding->box;
  track_runs(job);
  deliver(shedding->produced.notices);
  if (!run->piece) {
    struct lane *lane = lane_of(box->queue->head, run->stages, 0);
    run->piece = new_piece(lane, &lane->order, RUNNING);
    put_back(shedding->unread);
    deliver(shedding->produced.results);
    if (shedding->is_preempted) note_cost(lane->station, RECORDS, LONG_RUN_CYCLES);
    run->is_holding = false;
    release_claims(job, 1);
  } else if (shedding->produced.results.first) {
    finish_piece(new_piece(run->piece->lane, &run->piece->link, RUNNING),
                 shedding->produced.results);
  }

  struct piece *piece = run->piece;
  struct lane *lane = piece->lane;
  struct link *behind = piece->link.next;
  /* Outputs with large fields start first, before the rest of the run's input can allocate more. */
  bool is_heavy =
      shedding->outputs && shedding->later.first && shedding->outputs->bytes > RUN_BYTES;
  for (struct chunk *chunk; (chunk = take_first(&shedding->later));)
    add_pending(lane, behind, chunk, true);
  if (shedding->outputs) add_pending(lane, &piece->link, shedding->outputs, is_heavy);
  if (shedding->cost) note_cost(job->input.first->station, job->item_kind, shedding->cost);
  if (shedding->record) {
    piece->position = position_of(box, shedding->record);
    run->placed_call = call_of(box);
  }
  bool waits = shedding->record && must_wait(run, box, shedding->record);
  mg_poke(&run->must_wait, waits);
  if (shedding->record && !shedding->is_preempted && !waits) reserve_cluster(job);
  else end_reservation(job);
  run->is_preempted = false;
  run->seen_call = 0;
  /* A producer that sheds by itself gets longer to do so again before the monitor asks. */
  run->left_alone_until = mg_cycles() + (shedding->is_preempted ? 2 : 8) * TICK_CYCLES;
  free(shedding);
  /* The lane may be waiting for a cap, which outputs do not need. */
  remove_link(&lane->link);
  update_lane(lane);
  offer_cap(box->queue->cap);
  note_progress();
  dispatch();
  return 0;
}

enum occasion { AFTER_CALL, WITHIN_CALL, PREEMPTED };

/* Sheds a run's work, with the outbox's entries up to `end`. AFTER_CALL also consumes the call's
 * input record. */
static void shed(struct run *run, word call, const char *end, enum occasion occasion) {
  struct station *box = station_of(call);
  const char *record = run->frame.current;
  bool is_running = occasion != AFTER_CALL, has_piece = run->has_shed || run->job->form == SLICED;
  struct shedding *shedding = SNetMemAlloc(sizeof *shedding);
  shedding->run = run;
  shedding->box = box;
  shedding->record = is_running ? record : NULL;
  shedding->later.first = shedding->unread.first = NULL;
  shedding->cost = 0;
  shedding->is_preempted = occasion == PREEMPTED;
  shedding->outputs = shed_outputs(run, box, end, occasion != PREEMPTED);
  long outputs = shedding->outputs ? shedding->outputs->count : 0;
  mg_mark(MARK_OUTPUTS, box->number << 32 | outputs);
  share_inherited(box, record, outputs + is_running);
  count_outputs(&run->gains, box, record, outputs + is_running);

  shed_levels(run, shedding);
  if (run->joining) shed_state_loop(run);
  for (word n = 0; run->stops && n <= run->job->station->loop_length; n++)
    run->stops[n] = (struct stop){0};
  close_ports(run);
  add_unread(&shedding->unread, take_all(&run->returned));
  add_unread(&shedding->unread, take_all(&run->input));
  settle_counts(run);
  count_outputs(&run->losses, box, record, is_running);
  shedding->produced =
      (struct produced){take_all(&run->produced.results), take_all(&run->produced.notices)};
  run->result_bytes = 0;
  run->feedback = -1;
  run->has_shed = true;

  /* A producer need not wait for `publish`, unless that reads what the producer is about to
   * change. */
  if (occasion == WITHIN_CALL && has_piece && !box->marks_origin && !box->seq_depth_in)
    mg_exclusive_detached(SCHEDULER_CORE, publish, (long)shedding, 0);
  else mg_exclusive_void(SCHEDULER_CORE, publish, (long)shedding, 0);
}

/* Returns whether the monitor has preempted the run. If not, it can no longer do so without a new
 * request. */
MG_SECTION(answer_request, address, unused) {
  struct run *run = (struct run *)address;
  if (run->job->tracks_runs) {
    if (run->is_preempted) return true;
    run->is_asked = false;
    run->seen_call = 0;
  }
  mg_poke(&run->frame.request, 0);
  return false;
}

/* A run that has left a box's code calls this before it touches its own state, which the monitor
 * may be shedding. Returns whether there was a request. */
static inline bool poll_request(struct run *run) {
  if (LIKELY(!run->frame.request)) return false;
  while (mg_exclusive(SCHEDULER_CORE, answer_request, (long)run, 0)) mg_idle(FIRST_PAUSE);
  return true;
}
