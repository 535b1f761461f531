/* Part of the scheduler: the end of runs and jobs.
 *
 * Usually a job ends as a whole. If it is overdue, or one of its runs sheds work, it *tracks* its
 * runs: each gets a piece of its own, and is *collected* as soon as it is seen to be done.
 */
#include "runtime.h"

/* A scheduler that is behind retries the waiting lanes only after this many jobs have ended. */
enum { ENDS_PER_TRY = 8 };

static inline struct run *runs_of(struct job *job) { return (struct run *)mg_peek(&job->runs); }

/* Notes that `runs` of a job's runs no longer need its cap, its station's state or its circuit. */
static void release_claims(struct job *job, long runs) {
  struct station *station = job->station;
  struct queue *queue = station->queue;
  job->holding -= runs;
  if (job->form == SLICED) {
    if (!station->is_capped || job->item_kind != RECORDS) return;
    job->lane->calls -= runs;
    if (queue->cap) queue->cap->used -= runs;
  } else if (job->holding) {
    return;
  } else if (job->form == CIRCUIT) {
    job->lane->is_claimed = false;
    update_lane(job->lane);
  } else {
    queue->cap->used--;
    if (station->kind == REORDER_BUFFER) {
      queue->held = (struct load){station->tables->stored, station->tables->stored_bytes};
      note_room(queue);
    }
  }
  offer_cap(queue->cap);
}

/* Takes over what `runs` of a job's runs have produced. `holding` of them have not yet released
 * their claims. */
static inline void accept_results(struct job *job, struct piece *piece, struct produced produced,
                                  long runs, long holding) {
  deliver(produced.notices);
  if (holding) release_claims(job, holding);
  if (piece) {
    struct lane *lane = piece->lane;
    finish_piece(piece, produced.results);
    update_lane(lane);
  } else {
    deliver(produced.results);
  }
  job->running -= runs;
  scheduler.runs -= runs;
  note_progress();
}

/* A producer that the chip is waiting for would be slowed by other threads on its core. So on a
 * large chip, one producer at a time reserves the free threads of its cluster, until it is held
 * back. */
static struct {
  struct job *job;
  long threads;
} reservation;

static void end_reservation(struct job *job) {
  if (reservation.job != job) return;
  change_room(job->cluster, reservation.threads, 0);
  reservation.job = NULL;
  reservation.threads = 0;
}

static void reserve_cluster(struct job *job) {
  if (chip.cores < CORES_FOR_RESERVE || job->cluster < 0 ||
      (reservation.job && reservation.job != job))
    return;
  long threads = clusters.all[job->cluster].threads;
  change_room(job->cluster, -threads, 0);
  reservation.job = job;
  reservation.threads += threads;
}

/* Starts to account for each run of a job separately. */
static void track_runs(struct job *job) {
  if (job->tracks_runs) return;
  job->tracks_runs = true;
  struct run *runs = runs_of(job);
  for (long n = 0; n < job->run_count; n++) {
    struct run *run = &runs[n];
    run->piece = job->piece;
    if (job->piece && n + 1 < job->run_count)
      run->piece = new_piece(job->lane, &job->piece->link, RUNNING);
    run->is_holding = true;
    run->is_collected = run->is_asked = run->is_preempted = run->is_helping = false;
    run->seen_call = run->placed_call = run->stuck_since = run->left_alone_until = 0;
  }
}

static void collect_run(struct run *run) {
  struct job *job = run->job;
  run->is_collected = true;
  accept_results(job, run->piece, run->produced, 1, run->is_holding);
  long block = max(1, divide_up(job->running, chip.cluster_cores - !!job->unused_threads));
  if (job->cluster >= 0 && block < job->block) {
    change_room(job->cluster, job->block - block, 0);
    job->block = block;
  }
}

static inline void note_cost(struct station *station, enum item_kind item_kind, word cost) {
  word *known = &station->queue->costs[item_kind];
  mg_poke(known, *known ? (*known + cost + 1) / 2 : cost);
}

/* Updates the cost estimates from a job. One that ran the body of its state loop has measured that
 * body too. */
static void note_costs(struct job *job) {
  if (job->form == SLICED) return note_cost(job->input.first->station, job->item_kind, job->cost);
  if (job->form == CIRCUIT && job->cost < CIRCUIT_CYCLES) return;
  note_cost(job->station, RECORDS, job->cost);
  if (job->has_body && job->station->loop_length && job->form == WHOLE &&
      job->cost > STATE_CALL_CYCLES)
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
  end_reservation(job);
  if (job->cluster >= 0) change_room(job->cluster, job->block, job->entries);
  remove_link(&job->link);
  job->link.next = spare_jobs;
  spare_jobs = &job->link;
  if (!is_scheduler_behind() || ++scheduler.untried_ends == ENDS_PER_TRY) {
    move_links(&ready_lanes, &scheduler.waiting_lanes);
    scheduler.untried_ends = 0;
  }
  dispatch();
}

static inline void note_arrival(const struct job *job) {
  if (mg_peek(&queued_leader.job) == (word)job) mg_poke(&queued_leader.job, 0);
}

/* Ends a job whose leader has gathered the results of all runs. */
MG_SECTION(finish_job, address, unused) {
  struct job *job = (struct job *)address;
  note_arrival(job);
  accept_results(job, job->piece, job->produced, job->run_count, job->run_count);
  end_job(job);
  return 0;
}

/* Takes a job's runs away from the monitor, and ends the job if it can. Returns false if the leader
 * must first gather the results of several runs and then call finish_job. */
MG_SECTION(close_job, address, unused) {
  struct job *job = (struct job *)address;
  struct run *runs = runs_of(job);
  job->is_closed = true;
  if (!job->tracks_runs && job->run_count > 1) return false;
  if (!job->tracks_runs) {
    job->produced = runs->produced;
    finish_job_body(address, 0);
    return true;
  }
  note_arrival(job);
  for (long n = 0; n < job->run_count; n++)
    if (!runs[n].is_collected) collect_run(&runs[n]);
  end_job(job);
  return true;
}
