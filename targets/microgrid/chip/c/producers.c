/* A box that has emitted too much waits within C4SNetOut, and may run later jobs meanwhile. */
#include "runtime.h"

/* The number of later runs of the same job that have not begun. They may be waiting for this run's
 * thread. */
static long runs_behind(const struct run *run) {
  long count = 0;
  for (const struct run *end = runs_of(run->job) + run->job->run_count; run < end; run++)
    count += !mg_peek(&run->has_begun);
  return count;
}

enum { GO_ON, KEEP_WAITING };
enum { LAST_PAUSE = 8192, PAUSE_PER_WAITER = 400 };

/* Returns GO_ON, KEEP_WAITING, or a job for the producer to run meanwhile. */
MG_SECTION(poll_producer, address, call) {
  struct run *run = (struct run *)address;
  if (run->is_helping) {
    run->is_helping = false;
    scheduler.helping--;
  }
  const struct station *box = station_of(call);
  /* A producer that may be the cause of its own wait goes on slowly, because other work may keep
   * the deadlock check below from firing. */
  bool is_relieved = mg_cycles() > run->left_alone_until + FIRST_RAISE_CYCLES &&
                     may_be_in_the_way(run, box, run->frame.current);
  if (!is_relieved && must_wait(run, box, run->frame.current)) {
    dispatch();
    struct job *job = claim_for_helper(run);
    if (job) {
      run->is_helping = true;
      scheduler.helping++;
      return (long)job;
    }
    if (run->stuck_since != scheduler.progress) scheduler.stuck += 1 + runs_behind(run);
    run->stuck_since = scheduler.progress;
    if (scheduler.stuck + scheduler.helping < scheduler.runs) return KEEP_WAITING;
    /* Nothing can move. If no bound blocks a lane, this run must go on. */
    note_progress();
    if (double_bounds()) {
      dispatch();
      return KEEP_WAITING;
    }
  } else if (run->stuck_since == scheduler.progress) {
    note_progress();
  }
  mg_poke(&run->must_wait, false);
  return GO_ON;
}

static void wait_for_room(struct run *run, word call) {
  mg_mark(MARK_HELD_BACK, true);
  long pause = FIRST_PAUSE,
       longest = max(LAST_PAUSE, PAUSE_PER_WAITER * chip.cores * chip.full_block / 4);
  for (long answer; (answer = mg_exclusive(SCHEDULER_CORE, poll_producer, (long)run, call));) {
    if (answer == KEEP_WAITING) {
      mg_idle(pause);
      pause = min(2 * pause, longest);
    } else {
      lead_job((struct job *)answer);
      pause = FIRST_PAUSE;
    }
  }
  mg_mark(MARK_HELD_BACK, false);
}
