/* Turns the work of a ready lane into a job, or lets the lane wait. Part of the scheduler. */
#include "runtime.h"

#define LANE(at) OWNER(at, struct lane, link)
#define FOREVER (~0ul)

enum {
  /* A loop is run by one thread if a round, or a call in a state loop, takes less than this. */
  CIRCUIT_CYCLES = 12000,
  STATE_CALL_CYCLES = 4000,
  /* So few states gain little from further threads, so their calls may take this long. */
  FEW_KEYS = 64,
  FEW_KEYS_CALL_CYCLES = 16000,
  RETRY_CYCLES = 20 * LONG_RUN_CYCLES,
  /* Fewer records of keyed state are not worth a family. */
  PARTITIONED_RECORDS = 32,
  /* The cores over which the partitions are spread. */
  PARTITION_CORES = 8,
  /* About what a job costs the scheduler. */
  JOB_CYCLES = 2000,
};

static struct {
  /* The runs of all jobs that have not been collected. */
  long runs;
  /* It changes whenever a job starts or hands anything on. */
  word progress;
  /* The runs that have found no way on since then, and those that are running another job meanwhile. */
  long stuck, helping;
  /* The least time for which cheap records are worth a run. The monitor raises it when jobs are many. */
  long least_run_cycles, recent_jobs;
  /* The jobs that have ended since the waiting lanes were last tried. */
  long untried_ends;
  bool is_input_closed;
  /* Lanes that are tried again when jobs end, and at each tick. */
  struct link waiting_lanes;
} scheduler = {.progress = 1, .least_run_cycles = SHORT_RUN_CYCLES,
               .waiting_lanes = {&scheduler.waiting_lanes, &scheduler.waiting_lanes}};

/* For mg_peek: the job whose leader has last set out for the scheduler, until it has arrived. */
static struct {
  _Alignas(64) word job;
} queued;

/* Whether a leader is waiting for the scheduler. If so, some job is about to end. */
static inline bool is_rushed(void) { return mg_peek(&queued.job); }

/* What a job may take on each core of a cluster, and the number of those cores. */
struct room {
  long threads, entries, cores;
};

static inline void note_progress(void) { scheduler.progress++, scheduler.stuck = 0; }

/* The job of a station with state has no piece, but it holds the station's cap. */
static inline bool is_idle(const struct station *station) {
  const struct queue *queue = station->queue;
  return !(queue->waiting.records | queue->pieces) && !(queue->cap && queue->cap->used);
}

static inline void offer_cap(struct cap *cap) {
  if (!cap || cap->used >= cap->limit || is_alone(&cap->waiting_lanes)) return;
  struct link *first = cap->waiting_lanes.next;
  remove_link(first);
  insert_before(ready_lanes.next, first);
}

static inline struct job *new_job(struct lane *lane, enum form form) {
  struct job *job = reuse(&spare_jobs, sizeof *job);
  job->station = lane->station, job->lane = lane, job->piece = NULL, job->form = form;
  job->input.first = job->returned.first = NULL;
  job->records = 0, job->run_count = 1, job->cargo = RECORDS;
  job->has_body = job->is_exploded = job->is_closed = false;
  job->block = job->entries = 1, job->unused_threads = 0;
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

/* Whether the stations of the loop that begins here are idle, and what they cost together. */
static inline bool is_loop_idle(const struct station *head, word *cycles) {
  if (!head->queue->may_claim_loop) return false;
  for (word n = 0; n < head->loop_length; n++) {
    if (!is_idle(head->loop_stations[n])) return false;
    *cycles += head->loop_stations[n]->queue->costs[RECORDS];
  }
  return true;
}

/* Lets a lane wait for the end of some job, unless its station has been waiting for so long. */
static bool waits_up_to(struct lane *lane, word cycles) {
  word now = mg_cycles(), *since = &lane->station->queue->waits_since;
  if (!*since) *since = now;
  if (now - *since >= cycles) return false;
  insert_before(&scheduler.waiting_lanes, &lane->link);
  return true;
}

/* Whether so much waits for an only state that further input should stay in its lane. */
static inline bool has_pile(const struct station *zip) {
  struct load pile = {zip->tables->stored, zip->tables->stored * zip->queue->record_bytes};
  return zip->loop_length && !zip->splits && exceeds(pile, chip.bound);
}

/* Whether calls of this cost should run in the threads of a state loop's cell, which has no job. */
static inline bool is_cheap_body(const struct station *zip, word cost) {
  if (LIKELY(cost < STATE_CALL_CYCLES)) return true;
  if (cost >= FEW_KEYS_CALL_CYCLES) return false;
  word keys = 0;
  for (word n = 0; n < zip->partitions; n++) keys += zip->tables[n].used;
  return keys <= FEW_KEYS;
}

/* While the body of a state loop has the state, input would only pile up in the cell. A cheap body is
 * worth waiting for, and any other once the pile is large. */
COLD static bool waits_for_body(struct lane *lane) {
  const struct station *zip = lane->station;
  bool is_busy = false;
  for (word n = 0; n < zip->loop_length; n++) is_busy |= !is_idle(zip->loop_stations[n]);
  if (!is_busy || (!scheduler.runs && is_alone(&ready_lanes))) return false;
  word cost = zip->loop_stations[0]->queue->costs[RECORDS], *since = &zip->queue->waits_since;
  if (has_pile(zip) && !lane->returned.first) return waits_up_to(lane, FOREVER);
  if (!zip->queue->may_claim_loop || !is_cheap_body(zip, cost)) return *since = 0, false;
  /* A cell that has stopped waiting keeps its body busy, so it must try again from time to time. */
  if (mg_cycles() - *since > RETRY_CYCLES) *since = 0;
  return waits_up_to(lane, cost ? 2 * LONG_RUN_CYCLES : 4 * TICK_CYCLES);
}

/* A state that has come round goes on with the input that waits in its cell, so that counts as work too. */
static inline bool is_worth_partitions(const struct job *job) {
  long records = job->records;
  if (job->has_body && job->returned.first && records > 1)
    for (word n = 0; n < job->station->partitions && records < PARTITIONED_RECORDS; n++)
      records += job->station->tables[n].stored;
  return records >= PARTITIONED_RECORDS;
}

/* The job of a station with state takes whole chunks, also from lanes that have been waiting for it. */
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
  /* Little input is taken while the state is away, or will be found in the cell only later. */
  if (queue->may_claim_loop && is_cheap && (!has_body || lane->returned.first)) wanted = 1;
  job->has_body = has_body;
  while (lane) {
    while (lane->returned.first) take_chunk(job, &job->returned, lane, &lane->returned);
    bool takes_input = !job->returned.first || !has_pile(station);
    while (takes_input && lane->input.first && (!job->input.first || job->records < wanted))
      take_chunk(job, &job->input, lane, &lane->input);
    review(lane);
    lane = NULL;
    while (!lane && !station->exclusive && job->records < wanted && !is_alone(&queue->cap->waiting_lanes)) {
      lane = LANE(queue->cap->waiting_lanes.next);
      remove_link(&lane->link);
      if (is_blocked(lane, (lane->returned.first ?: lane->input.first)->stages)) lane = NULL;
    }
  }
  queue->cap->used++;
  job->lane = NULL;
  if (station->partitions > 1 && room.entries > 1 && is_worth_partitions(job))
    job->form = PARTITIONED, job->run_count = station->partitions, job->entries = 2;
  return job;
}

static struct job *claim_circuit(struct lane *lane) {
  word cycles = lane->station->queue->costs[RECORDS];
  if (!cycles || !is_alone(&lane->order) || lane->input.first->users > 1) return NULL;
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
  job->input.first = chunk, job->skip = chunk->taken, job->cargo = chunk->cargo;
  job->chunk_count = job->run_count = 0;
  job->piece = new_piece(lane, pending ? &pending->link : &lane->order, RUNNING);
  while (chunk && job->run_count < runs) {
    long count = least(chunk->count - chunk->taken, (runs - job->run_count) * job->grain);
    job->run_count += divide_up(count, job->grain), job->records += count, job->chunk_count++;
    chunk->taken += count, load->records -= count;
    /* The job becomes a user, and takes the lane's place as one if nothing is left. */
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

/* The first pending piece, unless many results wait ahead of it. Those behind it cannot overtake a slow
 * call until it has run. */
COLD static struct piece *pending_in_the_way(struct lane *lane) {
  struct load ahead = {0};
  for (struct link *link = lane->order.next; !exceeds(ahead, chip.bound); link = link->next) {
    if (PIECE(link)->progress == PENDING) return PIECE(link);
    if (PIECE(link)->progress == FINISHED) add_loads(&ahead, PIECE(link)->results, 1);
  }
  return NULL;
}

/* The pending piece that should start next, if any. While many results wait, only one that they wait for may. */
static inline struct piece *next_pending(struct lane *lane, bool is_crowded) {
  if (is_alone(&lane->pending)) return NULL;
  if (PIECE(lane->order.next)->progress == PENDING) return PIECE(lane->order.next);
  if (is_crowded) return lane->station->marks_origin ? pending_in_the_way(lane) : NULL;
  return OWNER(lane->pending.next, struct piece, among_pending);
}

/* How many more calls may start in a lane. If its cap allows none, lets the lane wait for that. */
static long allowed_calls(struct lane *lane) {
  const struct station *station = lane->station;
  struct cap *cap = station->queue->cap;
  long calls = station->replica_cap ? (long)station->replica_cap - lane->calls : chip.threads;
  if (calls && cap && cap->used >= cap->limit) insert_before(&cap->waiting_lanes, &lane->link);
  return cap ? least(calls, cap->limit - cap->used) : calls;
}

/* Dear jobs tend to end together, and the first core to finish should not get all the work that is
 * left. So the last records wait for idle cores for a fraction of their cost. */
static bool waits_for_idle_cores(struct lane *lane, word cost, struct room room) {
  if (room.threads < chip.block && !is_alone(&lane->order)) return waits_up_to(lane, cost / 8);
  lane->station->queue->waits_since = 0;
  return false;
}

/* A scheduler that is behind gives only jobs that are worth its time. Less work waits for more, for more
 * room, or for its cost to be measured, unless it is all that its lane has under way. */
static bool waits_for_more(struct lane *lane, long records, long cost, struct room room) {
  long worth = least(JOB_CYCLES * chip.threads, chip.block * room.cores * LONG_RUN_CYCLES / 2);
  long work = least(records * cost, room.threads * room.cores * most(cost, LONG_RUN_CYCLES));
  return work < worth && !is_alone(&lane->order) && waits_up_to(lane, 2 * LONG_RUN_CYCLES);
}

static struct job *claim_slices(struct lane *lane, struct room room) {
  struct station *station = lane->station;
  bool is_crowded = exceeds(lane->finished_load, chip.bound);
  struct piece *pending = next_pending(lane, is_crowded);
  long calls = chip.threads;
  if (station->is_capped && pending && pending->input->cargo == RECORDS) {
    /* Outputs need no call, and their box may be waiting for them to go. */
    for (struct link *link = lane->pending.next; !is_crowded && link != &lane->pending; link = link->next)
      if (OWNER(link, struct piece, among_pending)->input->cargo == OUTPUTS)
        pending = OWNER(link, struct piece, among_pending);
  }
  struct chunk *chunk = pending ? pending->input : is_crowded ? NULL : lane->input.first;
  if (!chunk || is_blocked(lane, chunk->stages)) return NULL;
  bool counts_calls = station->is_capped && chunk->cargo == RECORDS;
  if (counts_calls && (calls = allowed_calls(lane)) <= 0) return NULL;

  long cost = chunk->station->queue->costs[chunk->cargo], grain = 1, block = room.threads;
  long waiting = pending ? lane->pending_load.records : lane->records;
  if (UNLIKELY(is_rushed()) && 2 * cost < LONG_RUN_CYCLES && waits_for_more(lane, waiting, cost, room)) return NULL;
  if (cost && 2 * cost < LONG_RUN_CYCLES) {
    grain = most(divide_up(waiting, least(calls, chip.threads)), scheduler.least_run_cycles / cost);
    grain = least(grain, LONG_RUN_CYCLES / cost);
  } else if (waiting < chip.threads) {
    if (cost && waits_for_idle_cores(lane, cost, room)) return NULL;
    /* Two threads keep a core busy, and take little longer than one. */
    long fewest = 2 * waiting > chip.cores ? 2 : 1;
    block = least(block, most(fewest, divide_up(waiting * chip.block, chip.threads)));
  }
  struct job *job = new_job(lane, SLICED);
  job->grain = grain;
  if (2 * cost < LONG_RUN_CYCLES) station->queue->waits_since = 0;
  take_slices(job, lane, pending, room.entries > 1 ? least(calls, block * room.cores) : 1);
  job->block = divide_up(job->run_count, room.cores), job->entries = 1 + (job->run_count > 1);
  if (room.cores < chip.cluster_cores) job->unused_threads = job->block;
  if (counts_calls) {
    lane->calls += job->run_count;
    if (station->queue->cap) station->queue->cap->used += job->run_count;
  }
  if (has_work(lane)) wake(lane);
  return job;
}

/* Takes a lane off the ready list, and gives its next job if one can start. If not, the lane waits for
 * whatever is in the way, or for the end of one of its own jobs. */
static struct job *claim(struct lane *lane, struct room room) {
  struct station *station = lane->station;
  struct queue *queue = station->queue;
  struct job *job = NULL;
  remove_link(&lane->link);
  if (has_state(station)) {
    struct chunk *first = lane->returned.first ?: lane->input.first;
    if (first && allowed_calls(lane) > 0 && !is_blocked(lane, first->stages)) job = claim_state(lane, room);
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
  long cost = job->input.first ? job->input.first->station->queue->costs[job->cargo] : 0;
  long expected = job->form == SLICED ? least(cost * job->grain, LONG_RUN_CYCLES) : LONG_RUN_CYCLES;
  job->may_be_slow = !has_state(station) || job->has_body;
  job->started = mg_cycles();
  job->first_look = job->started + TICK_CYCLES + 2 * expected;
  watch(job, job->first_look);
  return job;
}
