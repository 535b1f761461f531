/* Part of the scheduler: *claims* the work of a ready lane for a new job, or makes the lane
 * wait. */
#include "runtime.h"

#define LANE(at) OWNER(at, struct lane, link)
#define FOREVER (~0ul)

enum {
  /* One thread runs a whole loop if a round of a circuit, or a call in a state loop, takes less
   * than these times. */
  CIRCUIT_CYCLES = 12000,
  STATE_CALL_CYCLES = 4000,
  /* A state loop with this few keys gains little from more threads, so one thread runs calls of up
   * to this length. */
  FEW_KEYS = 64,
  FEW_KEYS_CALL_CYCLES = 16000,
  RETRY_CYCLES = 20 * LONG_RUN_CYCLES,
  /* A job on keyed state with fewer records than this is not worth a thread for each partition. */
  PARTITIONED_RECORDS = 32,
  /* The number of cores over which the partitions are spread. */
  PARTITION_CORES = 8,
  /* Roughly the cycles that the scheduler spends on a job. */
  JOB_CYCLES = 2000,
};

static struct {
  /* The number of runs, in all jobs, that have not been collected. */
  long runs;
  /* A counter that advances whenever a job starts or hands anything on. */
  word progress;
  /* The runs that have found since its last advance that they cannot go on, and the waiting
   * producers that are running another job. */
  long stuck, helping;
  /* The shortest time for which cheap records get a run. The monitor raises it when `recent_jobs`
   * is high. */
  long min_run_cycles, recent_jobs;
  /* The jobs that have ended since the waiting lanes were last tried. */
  long untried_ends;
  bool is_input_closed;
  /* Lanes that are tried again when jobs end, and at each tick. */
  struct link waiting_lanes;
} scheduler = {.progress = 1,
               .min_run_cycles = SHORT_RUN_CYCLES,
               .waiting_lanes = {&scheduler.waiting_lanes, &scheduler.waiting_lanes}};

/* Polled: the job whose leader last began to queue for the scheduler, or zero once that has been
 * served. */
static struct {
  _Alignas(64) word job;
} queued_leader;

/* Whether a leader is queueing for the scheduler, in which case some job is about to end. */
static inline bool is_scheduler_behind(void) { return mg_peek(&queued_leader.job); }

/* What a job may take on each core of a cluster, and the number of those cores. */
struct room {
  long threads, entries, cores;
};

static inline void note_progress(void) {
  scheduler.progress++;
  scheduler.stuck = 0;
}

/* The job of a station with state has no piece, but it holds the station's cap. */
static inline bool is_idle(const struct station *station) {
  const struct queue *queue = station->queue;
  return !(queue->waiting.records | queue->pieces) && !(queue->cap && queue->cap->used);
}

static inline void offer_cap(struct cap *cap) {
  if (!cap || cap->used >= cap->limit || is_empty(&cap->waiting_lanes)) return;
  struct link *first = cap->waiting_lanes.next;
  remove_link(first);
  insert_before(ready_lanes.next, first);
}

static inline struct job *new_job(struct lane *lane, enum form form) {
  struct job *job = reuse(&spare_jobs, sizeof *job);
  job->station = lane->station;
  job->lane = lane;
  job->piece = NULL;
  job->form = form;
  job->input.first = job->returned.first = NULL;
  job->records = 0;
  job->run_count = 1;
  job->item_kind = RECORDS;
  job->has_body = job->tracks_runs = job->is_closed = false;
  job->block = job->entries = 1;
  job->unused_threads = 0;
  mg_poke(&job->runs, 0);
  return job;
}

/* Moves the first chunk of one of a lane's lists to one of a job's. */
static void take_chunk(struct job *job, struct chunks *to, struct lane *lane, struct chunks *from) {
  struct chunk *chunk = take_first(from);
  job->records += chunk->count - chunk->taken;
  lane->records -= chunk->count - chunk->taken;
  add_load(&lane->station->queue->waiting, chunk, -1);
  if (!chunk->overtakes) lane->station->queue->record_bytes = chunk->bytes / chunk->count;
  append_one(to, chunk);
}

/* Whether one thread may run the loop that begins here and its other stations are idle. Adds their
 * costs to `cycles`. */
static inline bool is_loop_idle(const struct station *head, word *cycles) {
  if (!head->queue->may_claim_loop) return false;
  for (word n = 0; n < head->loop_length; n++) {
    if (!is_idle(head->loop_stations[n])) return false;
    *cycles += head->loop_stations[n]->queue->costs[RECORDS];
  }
  return true;
}

/* Makes a lane wait for the end of some job, unless its station has already waited for `cycles`.
 * Returns whether the lane waits. */
static bool waits_up_to(struct lane *lane, word cycles) {
  word now = mg_cycles(), *since = &lane->station->queue->waits_since;
  if (!*since) *since = now;
  if (now - *since >= cycles) return false;
  insert_before(&scheduler.waiting_lanes, &lane->link);
  return true;
}

/* Whether the cell of an unkeyed state loop holds so much that further input should stay in its
 * lane. */
static inline bool has_backlog(const struct station *zip) {
  struct load backlog = {zip->tables->stored, zip->tables->stored * zip->queue->record_bytes};
  return zip->loop_length && !zip->splits && exceeds(backlog, chip.bound);
}

/* Whether the threads of a state loop's cell should make calls of this cost themselves. It reads
 * the cell's tables, so the cell must have no job. */
static inline bool is_cheap_body(const struct station *zip, word cost) {
  if (LIKELY(cost < STATE_CALL_CYCLES)) return true;
  if (cost >= FEW_KEYS_CALL_CYCLES) return false;
  word keys = 0;
  for (word n = 0; n < zip->partitions; n++) keys += zip->tables[n].used;
  return keys <= FEW_KEYS;
}

/* While the body of a state loop has the state, input would only accumulate in the cell. So the
 * lane waits for a cheap body, and for any body once the cell has a backlog. Returns whether it
 * waits. */
COLD static bool waits_for_body(struct lane *lane) {
  const struct station *zip = lane->station;
  bool is_busy = false;
  for (word n = 0; n < zip->loop_length; n++) is_busy |= !is_idle(zip->loop_stations[n]);
  if (!is_busy || (!scheduler.runs && is_empty(&ready_lanes))) return false;
  word cost = zip->loop_stations[0]->queue->costs[RECORDS], *since = &zip->queue->waits_since;
  if (has_backlog(zip) && !lane->returned.first) return waits_up_to(lane, FOREVER);
  if (!zip->queue->may_claim_loop || !is_cheap_body(zip, cost)) {
    *since = 0;
    return false;
  }
  /* A cell that has stopped waiting keeps its body busy and would never find it idle, so it waits
   * again from time to time. */
  if (mg_cycles() - *since > RETRY_CYCLES) *since = 0;
  return waits_up_to(lane, cost ? 2 * LONG_RUN_CYCLES : 4 * TICK_CYCLES);
}

/* Whether a job has enough work for a thread for each partition. A state that is fed back goes on
 * to join the records that wait in its cell, so those count too. */
static inline bool is_worth_partitions(const struct job *job) {
  long records = job->records;
  if (job->has_body && job->returned.first && records > 1)
    for (word n = 0; n < job->station->partitions && records < PARTITIONED_RECORDS; n++)
      records += job->station->tables[n].stored;
  return records >= PARTITIONED_RECORDS;
}

/* New input at a star of cells skips the spent stages. It may have been caused by an exit that came
 * after the records that wait at later stages, so the job takes those first. */
COLD static void take_behind_later_stages(struct job *job, struct lane *lane) {
  for (struct lane *later; (later = later_stage(lane)); update_lane(later)) {
    while (later->returned.first) take_chunk(job, &job->returned, later, &later->returned);
    while (later->input.first) take_chunk(job, &job->input, later, &later->input);
  }
  take_chunk(job, &job->input, lane, &lane->input);
}

/* Creates a job for a station with state. It takes whole chunks, also from other lanes that wait
 * for the station's cap. */
static struct job *claim_state(struct lane *lane, struct room room) {
  struct station *station = lane->station;
  struct queue *queue = station->queue;
  const struct station *body = station->loop_length ? station->loop_stations[0] : NULL;
  word cycles = 0, body_cost = body ? body->queue->costs[RECORDS] : 1;
  bool is_cheap = is_cheap_body(station, body_cost);
  bool has_body = is_loop_idle(station, &cycles) && body_cost && is_cheap;
  if (body && !has_body && waits_for_body(lane)) return NULL;
  if (has_body) queue->waits_since = 0;
  struct job *job = new_job(lane, WHOLE);
  long wanted = queue->costs[RECORDS] ? LONG_RUN_CYCLES / queue->costs[RECORDS] : 1;
  /* Take only one chunk of input while the state is in the body or on the feedback edge, since the
   * input would be stored in the cell. */
  if (queue->may_claim_loop && is_cheap && (!has_body || lane->returned.first)) wanted = 1;
  job->has_body = has_body;
  while (lane) {
    while (lane->returned.first) take_chunk(job, &job->returned, lane, &lane->returned);
    if (UNLIKELY(station->kind == STAR_CELL) && station->lane_stars &&
        !lane->key[station->lane_stars - 1] && queue->waiting.records > lane->records)
      take_behind_later_stages(job, lane);
    bool takes_input = !job->returned.first || !has_backlog(station);
    while (takes_input && lane->input.first && (!job->input.first || job->records < wanted))
      take_chunk(job, &job->input, lane, &lane->input);
    update_lane(lane);
    lane = NULL;
    while (!lane && !station->exclusive && job->records < wanted &&
           !is_empty(&queue->cap->waiting_lanes)) {
      lane = LANE(queue->cap->waiting_lanes.next);
      remove_link(&lane->link);
      if (is_blocked(lane, (lane->returned.first ?: lane->input.first)->stages)) lane = NULL;
    }
  }
  queue->cap->used++;
  job->lane = NULL;
  if (station->partitions > 1 && room.entries > 1 && is_worth_partitions(job)) {
    job->form = PARTITIONED;
    job->run_count = station->partitions;
    job->entries = 2;
  }
  return job;
}

/* Creates a job that runs the whole circuit that begins at a lane, if that is idle and cheap
 * enough. */
static struct job *claim_circuit(struct lane *lane) {
  word cycles = lane->station->queue->costs[RECORDS];
  if (!cycles || !is_empty(&lane->order) || lane->input.first->users > 1) return NULL;
  if (!is_loop_idle(lane->station, &cycles) || lane->records * cycles > CIRCUIT_CYCLES) return NULL;
  if (has_full_exit(lane->station)) return NULL;
  struct job *job = new_job(lane, CIRCUIT);
  while (lane->input.first) take_chunk(job, &job->input, lane, &lane->input);
  lane->is_claimed = true;
  return job;
}

/* Gives a job up to `runs` slices of its grain, from the lane's input or from a pending piece. */
static void take_slices(struct job *job, struct lane *lane, struct piece *pending, long runs) {
  struct chunk *chunk = pending ? pending->input : lane->input.first;
  struct load *load = pending ? &lane->pending_load : &lane->station->queue->waiting;
  job->input.first = chunk;
  job->skip = chunk->taken;
  job->item_kind = chunk->item_kind;
  job->chunk_count = job->run_count = 0;
  job->piece = new_piece(lane, pending ? &pending->link : &lane->order, RUNNING);
  while (chunk && job->run_count < runs) {
    long count = min(chunk->count - chunk->taken, (runs - job->run_count) * job->grain);
    job->run_count += divide_up(count, job->grain);
    job->records += count;
    job->chunk_count++;
    chunk->taken += count;
    load->records -= count;
    /* A job that takes part of a chunk adds a reference. One that takes the rest inherits the
     * lane's. */
    if (chunk->taken < chunk->count) {
      chunk->users++;
      break;
    }
    load->bytes -= chunk->bytes;
    if (pending) {
      remove_link(&pending->among_pending);
      return remove_piece(pending);
    }
    chunk = lane->input.first = chunk->next;
  }
  if (!pending) lane->records -= job->records;
}

/* Returns the first pending piece, unless the finished results ahead of it exceed the bound.
 * Results behind that piece cannot overtake a slow call until it has run. */
COLD static struct piece *pending_in_the_way(struct lane *lane) {
  struct load ahead = {0};
  for (struct link *link = lane->order.next; !exceeds(ahead, chip.bound); link = link->next) {
    if (PIECE(link)->progress == PENDING) return PIECE(link);
    if (PIECE(link)->progress == FINISHED) add_loads(&ahead, PIECE(link)->results, 1);
  }
  return NULL;
}

/* Returns the pending piece that should start next, if any. If the lane `is_crowded` with finished
 * results, only a piece that they wait for may start. */
static inline struct piece *next_pending(struct lane *lane, bool is_crowded) {
  if (is_empty(&lane->pending)) return NULL;
  if (PIECE(lane->order.next)->progress == PENDING) return PIECE(lane->order.next);
  if (is_crowded) return lane->station->marks_origin ? pending_in_the_way(lane) : NULL;
  return OWNER(lane->pending.next, struct piece, among_pending);
}

/* Returns how many more calls may start in a lane. If the cap allows none, makes the lane wait for
 * the cap. */
static long allowed_calls(struct lane *lane) {
  const struct station *station = lane->station;
  struct cap *cap = station->queue->cap;
  long calls = station->replica_cap ? (long)station->replica_cap - lane->calls : chip.threads;
  if (calls && cap && cap->used >= cap->limit) insert_before(&cap->waiting_lanes, &lane->link);
  return cap ? min(calls, cap->limit - cap->used) : calls;
}

/* Expensive jobs tend to end together, and the first core to finish should not get all the
 * remaining work. So the last records wait for an idle cluster, for an eighth of their cost. */
static bool waits_for_idle_cores(struct lane *lane, word cost, struct room room) {
  if (room.threads < chip.block && !is_empty(&lane->order)) return waits_up_to(lane, cost / 8);
  lane->station->queue->waits_since = 0;
  return false;
}

/* A scheduler that is behind starts only jobs that are worth its time. A lane with less work waits
 * for more input, for more room or for its cost to be measured, unless it has nothing else under
 * way. */
static bool waits_for_more(struct lane *lane, long records, long cost, struct room room) {
  long worth = min(JOB_CYCLES * chip.threads, chip.block * room.cores * LONG_RUN_CYCLES / 2);
  long work = min(records * cost, room.threads * room.cores * max(cost, LONG_RUN_CYCLES));
  return work < worth && !is_empty(&lane->order) && waits_up_to(lane, 2 * LONG_RUN_CYCLES);
}

/* Creates a sliced job for a station without state, and chooses its grain from the measured
 * cost. */
static struct job *claim_slices(struct lane *lane, struct room room) {
  struct station *station = lane->station;
  bool is_crowded = exceeds(lane->finished_load, chip.bound);
  struct piece *pending = next_pending(lane, is_crowded);
  long calls = chip.threads;
  if (station->is_capped && pending && pending->input->item_kind == RECORDS) {
    /* Prefer outputs: they need no call under the cap, and the box that emitted them may be waiting
     * for them to leave. */
    for (struct link *link = lane->pending.next; !is_crowded && link != &lane->pending;
         link = link->next)
      if (OWNER(link, struct piece, among_pending)->input->item_kind == OUTPUTS)
        pending = OWNER(link, struct piece, among_pending);
  }
  struct chunk *chunk = pending ? pending->input : is_crowded ? NULL : lane->input.first;
  if (!chunk || is_blocked(lane, chunk->stages)) return NULL;
  bool counts_calls = station->is_capped && chunk->item_kind == RECORDS;
  if (counts_calls && (calls = allowed_calls(lane)) <= 0) return NULL;

  long cost = chunk->station->queue->costs[chunk->item_kind], grain = 1, block = room.threads;
  long waiting = pending ? lane->pending_load.records : lane->records;
  if (UNLIKELY(is_scheduler_behind()) && 2 * cost < LONG_RUN_CYCLES &&
      waits_for_more(lane, waiting, cost, room))
    return NULL;
  if (cost && 2 * cost < LONG_RUN_CYCLES) {
    grain = max(divide_up(waiting, min(calls, chip.threads)), scheduler.min_run_cycles / cost);
    grain = min(grain, LONG_RUN_CYCLES / cost);
  } else if (waiting < chip.threads) {
    if (cost && waits_for_idle_cores(lane, cost, room)) return NULL;
    /* Two threads keep a core busy, and take little longer than one. */
    long fewest = 2 * waiting > chip.cores ? 2 : 1;
    block = min(block, max(fewest, divide_up(waiting * chip.block, chip.threads)));
  }
  struct job *job = new_job(lane, SLICED);
  job->grain = grain;
  if (2 * cost < LONG_RUN_CYCLES) station->queue->waits_since = 0;
  take_slices(job, lane, pending, room.entries > 1 ? min(calls, block * room.cores) : 1);
  job->block = divide_up(job->run_count, room.cores);
  job->entries = 1 + (job->run_count > 1);
  if (room.cores < chip.cluster_cores) job->unused_threads = job->block;
  if (counts_calls) {
    lane->calls += job->run_count;
    if (station->queue->cap) station->queue->cap->used += job->run_count;
  }
  if (has_work(lane)) wake(lane);
  return job;
}

/* Takes a lane off the ready list, and returns its next job if one can start. Otherwise the lane
 * waits for whatever blocks it, or for the end of one of its own jobs. */
static struct job *claim(struct lane *lane, struct room room) {
  struct station *station = lane->station;
  struct queue *queue = station->queue;
  struct job *job = NULL;
  remove_link(&lane->link);
  if (has_state(station)) {
    struct chunk *first = lane->returned.first ?: lane->input.first;
    if (first && allowed_calls(lane) > 0 && !is_blocked(lane, first->stages))
      job = claim_state(lane, room);
  } else if (!lane->is_claimed) {
    if (queue->may_claim_loop && lane->records) job = claim_circuit(lane);
    if (!job) job = claim_slices(lane, room);
  }
  offer_cap(queue->cap);
  if (!job) return NULL;
  note_room(queue);
  note_progress();
  scheduler.runs += job->running = job->holding = job->run_count;
  scheduler.recent_jobs++;

  /* A job is overdue at twice its expected time, and no later than a long run would be. */
  long cost = job->input.first ? job->input.first->station->queue->costs[job->item_kind] : 0;
  long expected = job->form == SLICED ? min(cost * job->grain, LONG_RUN_CYCLES) : LONG_RUN_CYCLES;
  job->may_be_slow = !has_state(station) || job->has_body;
  job->started = mg_cycles();
  job->first_check = job->started + TICK_CYCLES + 2 * expected;
  schedule_check(job, job->first_check);
  return job;
}
