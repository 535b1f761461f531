/* Starts the jobs of ready lanes on clusters that have room. Part of the scheduler. */
#include "runtime.h"

static void leader(long index) {
  (void)index;
  lead((struct job *)mg_global(0));
}

/* Starts jobs while there are any, and room for them. The monitor tries again if a core has no free
 * family entry after all. */
static void start_jobs(void) {
  for (long number; !is_alone(&ready_lanes) && (number = freest_cluster()) >= 0;) {
    mg_family family = mg_allocate(MG_CORE(next_core(number)), MG_PLAIN);
    struct cluster *cluster = &clusters.all[number];
    struct room room = {cluster->threads, cluster->entries, cluster->cores};
    if (!family) return;
    struct job *job = NULL;
    while (!job && !is_alone(&ready_lanes)) job = claim(LANE(ready_lanes.next), room);
    if (!job) return mg_detach(family);
    job->cluster = number;
    change_room(number, -job->block, -job->entries);
    mg_put_global(family, 0, job);
    mg_detach(mg_create(family, leader));
  }
}

static inline bool is_at_rest(void) {
  return !scheduler.runs && is_alone(&ready_lanes) && is_alone(&scheduler.waiting_lanes);
}

/* Every section that changes the scheduler's data ends with this. */
static void dispatch(void) {
  start_jobs();
  while (UNLIKELY(is_at_rest())) {
    if (!double_bounds()) return scheduler.is_input_closed ? conclude() : (void)0;
    start_jobs();
  }
}

/* Whether a lane's work comes after a run's in the network, or before it in its own lane. Such work never
 * waits for that run. */
static bool is_ahead_of(const struct lane *lane, const struct run *run) {
  const struct lane *own = run->piece->lane;
  if (lane == own) return PIECE(lane->order.next)->progress == PENDING;
  long order = compare_keys(lane->key, own->key, least(lane->station->lane_stars, own->station->lane_stars));
  return order > 0 || lane->station->number > own->station->number;
}

/* A job for a producer to run while it waits, since no other thread is free for it. */
static struct job *claim_for_helper(const struct run *run) {
  for (struct link *link = ready_lanes.next; link != &ready_lanes;) {
    if (!is_ahead_of(LANE(link), run)) {
      link = link->next;
      continue;
    }
    struct job *job = claim(LANE(link), (struct room){chip.block, 1, 1});
    if (job) return job->cluster = -1, job;
    link = ready_lanes.next;
  }
  return NULL;
}
