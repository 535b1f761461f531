/* A box that has emitted too much waits within C4SNetOut, and may run later jobs meanwhile. */
#include "runtime.h"

/* Those of a run's job that have not begun. They may be waiting for its thread. */
static long runs_behind(const struct run *run) {
  long count = 0;
  for (const struct run *end = runs_of(run->job) + run->job->run_count; run < end; run++) count += !mg_peek(&run->has_begun);
  return count;
}

enum { GO_ON, KEEP_WAITING };
enum { LAST_PAUSE = 8192, PAUSE_PER_WAITER = 400 };

/* Gives GO_ON, KEEP_WAITING or a job to run meanwhile. */
MG_SECTION(poll_producer, address, call) {
  struct run *run = (struct run *)address;
  if (run->is_helping) run->is_helping = false, scheduler.helping--;
  const struct station *box = station_of(call);
  /* The chip may never stand still, so a producer that could be the cause of its own wait goes on slowly. */
  bool is_relieved = mg_cycles() > run->left_alone_until + FIRST_PATIENCE && may_be_in_the_way(run, box, run->frame.current);
  if (!is_relieved && must_wait(run, box, run->frame.current)) {
    dispatch();
    struct job *job = claim_for_helper(run);
    if (job) return run->is_helping = true, scheduler.helping++, (long)job;
    if (run->stuck_since != scheduler.progress) scheduler.stuck += 1 + runs_behind(run);
    run->stuck_since = scheduler.progress;
    if (scheduler.stuck + scheduler.helping < scheduler.runs) return KEEP_WAITING;
    /* Nothing at all can move. If no bound is in the way, this run is. */
    note_progress();
    if (double_bounds()) return dispatch(), KEEP_WAITING;
  } else if (run->stuck_since == scheduler.progress) {
    note_progress();
  }
  mg_poke(&run->must_wait, false);
  return GO_ON;
}

static void wait_for_room(struct run *run, word call) {
  mg_mark(MARK_HELD_BACK, true);
  long pause = FIRST_PAUSE, longest = most(LAST_PAUSE, PAUSE_PER_WAITER * chip.cores * chip.full_block / 4);
  for (long answer; (answer = mg_exclusive(SCHEDULER_CORE, poll_producer, (long)run, call));) {
    if (answer == KEEP_WAITING) mg_idle(pause), pause = least(2 * pause, longest);
    else lead((struct job *)answer), pause = FIRST_PAUSE;
  }
  mg_mark(MARK_HELD_BACK, false);
}
