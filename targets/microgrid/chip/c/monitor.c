/* The monitor looks at jobs that are overdue. It collects their finished runs, and has the others shed
 * their work, so that a slow call holds nothing back.
 *
 * It first sets a run's request, which the run answers at the scheduler when it next leaves a box's code.
 * If instead the run is seen in the same call twice, half a tick apart, it is *seized*: it cannot answer
 * until the monitor has shed for it. All that the monitor reads was stored before it first saw that call.
 */
#include "runtime.h"

enum {
  WHEEL_TICKS = 128,
  /* The monitor sleeps for so many if no look is due. */
  QUIET_TICKS = 4,
  LONGEST_INTERVAL = 16 * TICK_CYCLES,
  /* Runs get longer if jobs start more often than this, and shorter if four times less often. */
  CYCLES_PER_JOB = 5000,
};

static struct {
  /* The jobs, by the tick of their next look. */
  struct link wheel[WHEEL_TICKS];
  /* The first tick that has looks left, and when the last tick was dealt with. */
  word tick, ticked_at;
  /* The scheduler's progress at that time, and when it was last seen to change. */
  word progress, changed_at;
} monitor;

static void open_monitor(void) {
  for (long n = 0; n < WHEEL_TICKS; n++) init_link(&monitor.wheel[n]);
}

/* A monitor that is far behind looks at a job too early, and puts it back. */
static inline void watch(struct job *job, word cycle) {
  job->next_look = cycle;
  insert_before(&monitor.wheel[(cycle / TICK_CYCLES + 1) % WHEEL_TICKS], &job->link);
}

/* Whether a run that is in this call should be asked to shed. */
static bool is_worth_asking(struct run *run, word call, word now) {
  struct job *job = run->job;
  if (job->is_exploded && now < run->left_alone_until) return false;
  if (has_surplus(run)) return true;
  if (!call) return false;
  struct chunk *overflow = (struct chunk *)mg_peek(&run->overflow);
  word start = overflow ? mg_peek(&overflow->items) : (word)run->frame.outbox;
  if (mg_peek(&run->frame.outbox_next) > start + mg_peek(&run->handed)) return true;
  const struct lane *lane = job->is_exploded && run->piece ? run->piece->lane : job->lane;
  bool is_placed = job->is_exploded && run->placed_call == call;
  return lane && station_of(call)->marks_origin && lane->finished_load.records && !is_placed;
}

enum verdict { LEFT_ALONE, ASKED, TO_BE_SEIZED };

static enum verdict look_at_run(struct run *run, word now) {
  if (run->job->is_exploded && run->is_collected) return LEFT_ALONE;
  if (mg_peek(&run->is_done)) return explode(run->job), collect_run(run), LEFT_ALONE;
  word call = mg_peek(&run->frame.call);
  bool is_asked = run->job->is_exploded && run->is_asked;
  if (!mg_peek(&run->has_begun) || !is_worth_asking(run, call, now)) return LEFT_ALONE;
  explode(run->job);
  if (!is_asked) {
    run->is_asked = true;
    request(run);
    mg_fence();
    call = mg_peek(&run->frame.call);
  }
  if (call && call == run->seen_call) return now - run->seen_at >= TICK_CYCLES / 2 ? TO_BE_SEIZED : ASKED;
  run->seen_call = call, run->seen_next = mg_peek(&run->frame.outbox_next), run->seen_at = mg_cycles();
  return ASKED;
}

/* Gives a run that it has seized, and then leaves the job where it is in the wheel. */
static struct run *look_at_job(struct job *job, word now) {
  struct run *runs = job->is_closed || now < job->next_look ? NULL : runs_of(job);
  bool has_asked = false;
  for (long n = 0; runs && job->may_be_slow && n < job->run_count; n++) {
    enum verdict verdict = look_at_run(&runs[n], now);
    if (verdict == TO_BE_SEIZED) return runs[n].is_seized = true, &runs[n];
    has_asked |= verdict == ASKED;
  }
  word interval = has_asked ? 0 : least((now - job->started) / 4, LONGEST_INTERVAL);
  for (long n = 0; runs && job->is_exploded && n < job->run_count; n++) {
    struct lane *lane = !runs[n].is_collected && runs[n].piece ? runs[n].piece->lane : NULL;
    if (!lane || !lane->station->marks_origin) continue;
    interval = least(interval, 4 * TICK_CYCLES);
    if (!lane->finished_load.records || now - lane->overtaken_at < TICK_CYCLES) continue;
    lane->overtaken_at = now;
    overtake(lane);
    review(lane);
    note_progress();
  }
  remove_link(&job->link);
  watch(job, now < job->next_look ? job->next_look : now + interval);
  return NULL;
}

static void adapt_run_length(word elapsed) {
  long *cycles = &scheduler.least_run_cycles;
  word demand = scheduler.recent_jobs * CYCLES_PER_JOB;
  if (demand > elapsed) *cycles = least(2 * *cycles, LONG_RUN_CYCLES);
  else if (4 * demand < elapsed) *cycles = most(*cycles - *cycles / 8, SHORT_RUN_CYCLES);
  scheduler.recent_jobs = 0;
}

/* Gives the number of ticks until the next is needed, or zero if the network has nothing to do. While
 * nothing happens, as during long calls, the ticks grow apart. */
static word end_tick(word now) {
  adapt_run_length(now - monitor.ticked_at);
  monitor.ticked_at = now;
  warm_up(now);
  relieve_the_patient(now);
  move_links(&ready_lanes, &scheduler.waiting_lanes);
  dispatch();
  if (monitor.progress != scheduler.progress) monitor.progress = scheduler.progress, monitor.changed_at = now;
  if (is_at_rest()) return 0;
  bool has_retries = !is_alone(&scheduler.waiting_lanes) || (!is_alone(&ready_lanes) && freest_cluster() >= 0);
  word ticks = 1, quiet = least((now - monitor.changed_at) / 8, LONGEST_INTERVAL / 2) / TICK_CYCLES;
  for (; !has_retries && ticks < QUIET_TICKS; ticks++)
    if (!is_alone(&monitor.wheel[(monitor.tick + ticks - 1) % WHEEL_TICKS])) break;
  return most(ticks, quiet);
}

enum { MORE_TO_LOOK_AT = -1 };

/* Looks at one job, unless the time for that is up. Gives a run that it has seized, MORE_TO_LOOK_AT, or
 * the small number that ends the tick. */
MG_SECTION(take_a_look, deadline, unused) {
  word now = mg_cycles();
  for (; now < (word)deadline && monitor.tick <= now / TICK_CYCLES; monitor.tick++) {
    struct link *jobs = &monitor.wheel[monitor.tick % WHEEL_TICKS];
    if (is_alone(jobs)) continue;
    if (monitor.tick + WHEEL_TICKS / 8 < now / TICK_CYCLES) {
      /* Looks that are long overdue move up, so that they stay ahead of new ones. */
      struct link *next = &monitor.wheel[(monitor.tick + 1) % WHEEL_TICKS];
      move_links(jobs, next), move_links(next, jobs);
      continue;
    }
    struct run *seized = look_at_job(OWNER(jobs->next, struct job, link), now);
    dispatch();
    return seized ? (long)seized : MORE_TO_LOOK_AT;
  }
  return end_tick(now);
}

/* Gives what end_tick does. The monitor takes at most a third of the scheduler's time. */
static word tick(void) {
  for (word deadline = mg_cycles() + TICK_CYCLES;;) {
    word began = mg_cycles();
    long answer = mg_exclusive(SCHEDULER_CORE, take_a_look, deadline, 0);
    struct run *seized = (struct run *)answer;
    if (answer == MORE_TO_LOOK_AT) mg_idle(2 * (mg_cycles() - began));
    else if (answer <= WHEEL_TICKS) return answer;
    else shed(seized, seized->seen_call, (char *)seized->seen_next, SEIZED);
  }
}
