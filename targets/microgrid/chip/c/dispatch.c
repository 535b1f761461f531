/* Starts the jobs of ready lanes on clusters that have room. Part of the scheduler. */
#include "runtime.h"

static void leader(long index) {
  (void)index;
  lead_job((struct job *)mg_global(0));
}

/* Starts jobs while lanes are ready and clusters have room. If a core has no free family entry
 * after all, the monitor's next tick tries again. */
static void start_jobs(void) {
  for (long number; !is_empty(&ready_lanes) && (number = freest_cluster()) >= 0;) {
    mg_family family = mg_allocate(MG_CORE(next_core(number)), MG_PLAIN);
    struct cluster *cluster = &clusters.all[number];
    struct room room = {cluster->threads, cluster->entries, cluster->cores};
    if (!family) return;
    struct job *job = NULL;
    while (!job && !is_empty(&ready_lanes)) job = claim(LANE(ready_lanes.next), room);
    if (!job) return mg_detach(family);
    job->cluster = number;
    change_room(number, -job->block, -job->entries);
    mg_put_global(family, 0, job);
    mg_detach(mg_create(family, leader));
  }
}

static inline bool is_at_rest(void) {
  return !scheduler.runs && is_empty(&ready_lanes) && is_empty(&scheduler.waiting_lanes);
}

/* Every section that changes the scheduler's data ends with this. */
static void dispatch(void) {
  start_jobs();
  while (UNLIKELY(is_at_rest())) {
    if (!double_bounds()) return scheduler.is_input_closed ? end_program() : (void)0;
    start_jobs();
  }
}

/* Whether a lane's work is downstream of a run, or before it in the run's own lane. Such work never
 * waits for that run. */
static bool is_ahead_of(const struct lane *lane, const struct run *run) {
  const struct lane *own = run->piece->lane;
  if (lane == own) return PIECE(lane->order.next)->progress == PENDING;
  long order =
      compare_keys(lane->key, own->key, min(lane->station->lane_stars, own->station->lane_stars));
  return order > 0 || lane->station->number > own->station->number;
}

/* Returns a job that a waiting producer can run itself, since no other thread is free for it, or
 * null. */
static struct job *claim_for_helper(const struct run *run) {
  for (struct link *link = ready_lanes.next; link != &ready_lanes;) {
    if (!is_ahead_of(LANE(link), run)) {
      link = link->next;
      continue;
    }
    struct job *job = claim(LANE(link), (struct room){chip.block, 1, 1});
    if (job) {
      job->cluster = -1;
      return job;
    }
    link = ready_lanes.next;
  }
  return NULL;
}
