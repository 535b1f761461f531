/* The monitor checks jobs that are overdue. It collects their finished runs, and makes the others
 * shed their work, so that a slow call holds nothing back.
 *
 * It first sets a run's request flag, which the run answers at the scheduler when it next leaves a
 * box's code. If the run is instead seen in the same call twice, half a tick apart, it is
 * *preempted*: the monitor sheds its work, and the run cannot answer until that is done. Everything
 * that the monitor reads for this was stored before it first saw the call, and so is visible by
 * then.
 */
#include "runtime.h"

enum {
  WHEEL_TICKS = 128,
  /* The monitor sleeps for this many ticks if no check is due. */
  QUIET_TICKS = 4,
  LONGEST_INTERVAL = 16 * TICK_CYCLES,
  /* Runs get longer if jobs start more often than this, and shorter if they start less than a
   * quarter as often. */
  CYCLES_PER_JOB = 5000,
};

static struct {
  /* A timing wheel of jobs, by the tick of their next check. */
  struct link wheel[WHEEL_TICKS];
  /* The first tick that has checks left, and the cycle at which the last tick ended. */
  word tick, ticked_at;
  /* The value of `scheduler.progress` at that cycle, and when it was last seen to change. */
  word progress, changed_at;
} monitor;

static void open_monitor(void) {
  for (long n = 0; n < WHEEL_TICKS; n++) init_link(&monitor.wheel[n]);
}

/* A monitor that is far behind reaches a job's slot of the wheel too early. check_job then puts the
 * job back. */
static inline void schedule_check(struct job *job, word cycle) {
  job->next_check = cycle;
  insert_before(&monitor.wheel[(cycle / TICK_CYCLES + 1) % WHEEL_TICKS], &job->link);
}

/* Whether a run that is in this call should be asked to shed. */
static bool is_worth_asking(struct run *run, word call, word now) {
  struct job *job = run->job;
  if (job->tracks_runs && now < run->left_alone_until) return false;
  if (has_work_to_shed(run)) return true;
  if (!call) return false;
  struct chunk *overflow = (struct chunk *)mg_peek(&run->overflow);
  word start = overflow ? mg_peek(&overflow->items) : (word)run->frame.outbox;
  if (mg_peek(&run->frame.outbox_next) > start + mg_peek(&run->shed_bytes)) return true;
  const struct lane *lane = job->tracks_runs && run->piece ? run->piece->lane : job->lane;
  bool is_placed = job->tracks_runs && run->placed_call == call;
  return lane && station_of(call)->marks_origin && lane->finished_load.records && !is_placed;
}

enum verdict { LEFT_ALONE, ASKED, TO_BE_PREEMPTED };

static enum verdict check_run(struct run *run, word now) {
  if (run->job->tracks_runs && run->is_collected) return LEFT_ALONE;
  if (mg_peek(&run->is_done)) {
    track_runs(run->job);
    collect_run(run);
    return LEFT_ALONE;
  }
  word call = mg_peek(&run->frame.call);
  bool is_asked = run->job->tracks_runs && run->is_asked;
  if (!mg_peek(&run->has_begun) || !is_worth_asking(run, call, now)) return LEFT_ALONE;
  track_runs(run->job);
  if (!is_asked) {
    run->is_asked = true;
    request(run);
    mg_fence();
    call = mg_peek(&run->frame.call);
  }
  if (call && call == run->seen_call)
    return now - run->seen_at >= TICK_CYCLES / 2 ? TO_BE_PREEMPTED : ASKED;
  run->seen_call = call;
  run->seen_next = mg_peek(&run->frame.outbox_next);
  run->seen_at = mg_cycles();
  return ASKED;
}

/* If it preempts a run, returns that and leaves the job where it is in the wheel. Otherwise
 * schedules the job's next check and returns null. */
static struct run *check_job(struct job *job, word now) {
  struct run *runs = job->is_closed || now < job->next_check ? NULL : runs_of(job);
  bool has_asked = false;
  for (long n = 0; runs && job->may_be_slow && n < job->run_count; n++) {
    enum verdict verdict = check_run(&runs[n], now);
    if (verdict == TO_BE_PREEMPTED) {
      runs[n].is_preempted = true;
      return &runs[n];
    }
    has_asked |= verdict == ASKED;
  }
  word interval = has_asked ? 0 : min((now - job->started) / 4, LONGEST_INTERVAL);
  for (long n = 0; runs && job->tracks_runs && n < job->run_count; n++) {
    struct lane *lane = !runs[n].is_collected && runs[n].piece ? runs[n].piece->lane : NULL;
    if (!lane || !lane->station->marks_origin) continue;
    interval = min(interval, 4 * TICK_CYCLES);
    if (!lane->finished_load.records || now - lane->overtaken_at < TICK_CYCLES) continue;
    lane->overtaken_at = now;
    overtake(lane);
    update_lane(lane);
    note_progress();
  }
  remove_link(&job->link);
  schedule_check(job, now < job->next_check ? job->next_check : now + interval);
  return NULL;
}

static void adapt_run_length(word elapsed) {
  long *cycles = &scheduler.min_run_cycles;
  word demand = scheduler.recent_jobs * CYCLES_PER_JOB;
  if (demand > elapsed) *cycles = min(2 * *cycles, LONG_RUN_CYCLES);
  else if (4 * demand < elapsed) *cycles = max(*cycles - *cycles / 8, SHORT_RUN_CYCLES);
  scheduler.recent_jobs = 0;
}

/* Returns the number of ticks until the next one is needed, or zero if the network has nothing to
 * do. The number grows while there is no progress, as during long calls. */
static word end_tick(word now) {
  adapt_run_length(now - monitor.ticked_at);
  monitor.ticked_at = now;
  warm_up(now);
  raise_overdue_bounds(now);
  move_links(&ready_lanes, &scheduler.waiting_lanes);
  dispatch();
  if (monitor.progress != scheduler.progress) {
    monitor.progress = scheduler.progress;
    monitor.changed_at = now;
  }
  if (is_at_rest()) return 0;
  bool has_retries =
      !is_empty(&scheduler.waiting_lanes) || (!is_empty(&ready_lanes) && freest_cluster() >= 0);
  word ticks = 1, quiet = min((now - monitor.changed_at) / 8, LONGEST_INTERVAL / 2) / TICK_CYCLES;
  for (; !has_retries && ticks < QUIET_TICKS; ticks++)
    if (!is_empty(&monitor.wheel[(monitor.tick + ticks - 1) % WHEEL_TICKS])) break;
  return max(ticks, quiet);
}

enum { MORE_TO_CHECK = -1 };

/* Checks one job that is due, unless the deadline has passed. Returns a run that it has preempted,
 * MORE_TO_CHECK, or the result of end_tick, which is too small to be an address. */
MG_SECTION(check_next_job, deadline, unused) {
  word now = mg_cycles();
  for (; now < (word)deadline && monitor.tick <= now / TICK_CYCLES; monitor.tick++) {
    struct link *jobs = &monitor.wheel[monitor.tick % WHEEL_TICKS];
    if (is_empty(jobs)) continue;
    if (monitor.tick + WHEEL_TICKS / 8 < now / TICK_CYCLES) {
      /* Checks that are long overdue move to the front of the next slot, so that they stay ahead of
       * new ones. */
      struct link *next = &monitor.wheel[(monitor.tick + 1) % WHEEL_TICKS];
      move_links(jobs, next);
      move_links(next, jobs);
      continue;
    }
    struct run *preempted = check_job(OWNER(jobs->next, struct job, link), now);
    dispatch();
    return preempted ? (long)preempted : MORE_TO_CHECK;
  }
  return end_tick(now);
}

/* Checks the jobs that are due, and returns the result of end_tick. It pauses after each check, so
 * that it takes at most a third of the scheduler's time. */
static word tick(void) {
  for (word deadline = mg_cycles() + TICK_CYCLES;;) {
    word began = mg_cycles();
    long answer = mg_exclusive(SCHEDULER_CORE, check_next_job, deadline, 0);
    struct run *preempted = (struct run *)answer;
    if (answer == MORE_TO_CHECK) mg_idle(2 * (mg_cycles() - began));
    else if (answer <= WHEEL_TICKS) return answer;
    else shed(preempted, preempted->seen_call, (char *)preempted->seen_next, PREEMPTED);
  }
}
