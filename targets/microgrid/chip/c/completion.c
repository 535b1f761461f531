/* The end of runs and jobs. Part of the scheduler.
 *
 * Usually a job ends as a whole. One that is overdue, or one of whose runs hands work on, is *exploded*:
 * each run gets a piece of its own, and is *collected* as soon as it is seen to be done.
 */
#include "runtime.h"

/* A scheduler that is behind tries the waiting lanes again after so many jobs have ended. */
enum { ENDS_PER_TRY = 8 };

static inline struct run *runs_of(struct job *job) { return (struct run *)mg_peek(&job->runs); }

/* So many of a job's runs no longer need its cap, its station's state or its circuit. */
static void let_go(struct job *job, long runs) {
  struct station *station = job->station;
  struct queue *queue = station->queue;
  job->holding -= runs;
  if (job->form == SLICED) {
    if (!station->is_capped || job->cargo != RECORDS) return;
    job->lane->calls -= runs;
    if (queue->cap) queue->cap->used -= runs;
  } else if (job->holding) {
    return;
  } else if (job->form == CIRCUIT) {
    job->lane->is_claimed = false;
    review(job->lane);
  } else {
    queue->cap->used--;
    if (station->kind == REORDER_BUFFER) {
      queue->held = (struct load){station->tables->stored, station->tables->stored_bytes};
      note_room(queue);
    }
  }
  offer_cap(queue->cap);
}

/* Takes over what some of a job's runs have made. `holding` of them have not yet let go. */
static inline void reap(struct job *job, struct piece *piece, struct harvest harvest, long runs, long holding) {
  deliver(harvest.notices);
  if (holding) let_go(job, holding);
  if (piece) {
    struct lane *lane = piece->lane;
    finish_piece(piece, harvest.results);
    review(lane);
  } else {
    deliver(harvest.results);
  }
  job->running -= runs, scheduler.runs -= runs;
  note_progress();
}

/* A producer that the chip is waiting for would be slowed by other threads on its core. So on a large chip
 * one producer at a time also takes the free threads of its cluster, until it is held back. */
static struct {
  struct job *job;
  long threads;
} favoured;

static void end_favour(struct job *job) {
  if (favoured.job != job) return;
  change_room(job->cluster, favoured.threads, 0);
  favoured.job = NULL, favoured.threads = 0;
}

static void favour(struct job *job) {
  if (chip.cores < CORES_FOR_RESERVE || job->cluster < 0 || (favoured.job && favoured.job != job)) return;
  long threads = clusters.all[job->cluster].threads;
  change_room(job->cluster, -threads, 0);
  favoured.job = job, favoured.threads += threads;
}

static void explode(struct job *job) {
  if (job->is_exploded) return;
  job->is_exploded = true;
  struct run *runs = runs_of(job);
  for (long n = 0; n < job->run_count; n++) {
    struct run *run = &runs[n];
    run->piece = job->piece;
    if (job->piece && n + 1 < job->run_count) run->piece = new_piece(job->lane, &job->piece->link, RUNNING);
    run->is_holding = true;
    run->is_collected = run->is_asked = run->is_seized = run->is_helping = false;
    run->seen_call = run->placed_call = run->stuck_since = run->left_alone_until = 0;
  }
}

static void collect_run(struct run *run) {
  struct job *job = run->job;
  run->is_collected = true;
  reap(job, run->piece, run->harvest, 1, run->is_holding);
  long block = most(1, divide_up(job->running, chip.cluster_cores - !!job->unused_threads));
  if (job->cluster >= 0 && block < job->block) {
    change_room(job->cluster, job->block - block, 0);
    job->block = block;
  }
}

static inline void note_cost(struct station *station, enum cargo cargo, word cost) {
  word *known = &station->queue->costs[cargo];
  mg_poke(known, *known ? (*known + cost + 1) / 2 : cost);
}

/* A job with the body of its loop measures that body too. */
static void note_costs(struct job *job) {
  if (job->form == SLICED) return note_cost(job->input.first->station, job->cargo, job->cost);
  if (job->form == CIRCUIT && job->cost < CIRCUIT_CYCLES) return;
  note_cost(job->station, RECORDS, job->cost);
  if (job->has_body && job->station->loop_length && job->form == WHOLE && job->cost > STATE_CALL_CYCLES)
    note_cost(job->station->loop_stations[0], RECORDS, job->cost);
}

static void end_job(struct job *job) {
  if (job->cost) note_costs(job);
  struct chunk *chunk = job->input.first;
  for (long left = job->form == SLICED ? job->chunk_count : 0; left--;) {
    struct chunk *used = chunk;
    if (left) chunk = used->next;
    drop_use(used);
  }
  end_favour(job);
  if (job->cluster >= 0) change_room(job->cluster, job->block, job->entries);
  remove_link(&job->link);
  job->link.next = spare_jobs, spare_jobs = &job->link;
  if (!is_rushed() || ++scheduler.untried_ends == ENDS_PER_TRY)
    move_links(&ready_lanes, &scheduler.waiting_lanes), scheduler.untried_ends = 0;
  dispatch();
}

static inline void note_arrival(const struct job *job) {
  if (mg_peek(&queued.job) == (word)job) mg_poke(&queued.job, 0);
}

/* For a job whose leader has gathered the harvest of all runs. */
MG_SECTION(finish_job, address, unused) {
  struct job *job = (struct job *)address;
  note_arrival(job);
  reap(job, job->piece, job->harvest, job->run_count, job->run_count);
  end_job(job);
  return 0;
}

/* For a job that the monitor may have looked at. Gives whether it has now ended, which it has unless its
 * leader has several runs to gather. */
MG_SECTION(close_job, address, unused) {
  struct job *job = (struct job *)address;
  struct run *runs = runs_of(job);
  job->is_closed = true;
  if (!job->is_exploded && job->run_count > 1) return false;
  if (!job->is_exploded) return job->harvest = runs->harvest, finish_job_body(address, 0), true;
  note_arrival(job);
  for (long n = 0; n < job->run_count; n++)
    if (!runs[n].is_collected) collect_run(&runs[n]);
  end_job(job);
  return true;
}
