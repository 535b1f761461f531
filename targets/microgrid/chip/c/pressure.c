/* Back-pressure. Part of the scheduler.
 *
 * No job starts while a station that it leads to is full. A feedback edge holds nothing back, and a full
 * station in a star still admits records to stages deeper than all that it has, so the deepest work can
 * always go on. A box that goes on emitting waits while too much is ahead of it in its lane.
 */
#include "runtime.h"

enum { FIRST_PATIENCE = 1 << 20 };

/* The stations that lanes have been waiting for. */
static struct link full_queues = {&full_queues, &full_queues};

static inline bool is_full(const struct queue *queue) { return exceeds(queue->waiting, queue->bound); }

/* For a collector. */
static inline bool holds_too_much(const struct queue *queue) {
  return exceeds(queue->held, queue->bound);
}

static void stages_behind(uint32_t *stages, const struct way *way, const uint32_t *before) {
  for (word star = 0; star < way->target->stars; star++)
    stages[star] = star < way->keep ? before[star] : 0;
  if (way->next) stages[way->keep - 1]++;
}

COLD static bool admits_when_full(const struct way *way, const uint32_t *before) {
  uint32_t stages[way->target->stars + 1];
  stages_behind(stages, way, before);
  return way->keep && way->target->lane_stars && !has_lane_from(way->target, stages);
}

COLD static void block(struct lane *lane, struct queue *full) {
  insert_before(&full->blocked_lanes, &lane->link);
  if (!is_alone(&full->among_full)) return;
  insert_before(&full_queues, &full->among_full);
  full->patience = FIRST_PATIENCE;
  full->relief_at = mg_cycles() + FIRST_PATIENCE;
}

/* If a lane's work, which is at these stages, must wait for room, lets the lane wait for it. */
static inline bool is_blocked(struct lane *lane, const uint32_t *stages) {
  const struct station *station = lane->station;
  const struct way *const *exit = station->queue->exits;
  for (long left = station->queue->exit_count; left--; exit++) {
    struct queue *target = (*exit)->target->queue;
    if (is_full(target) && !admits_when_full(*exit, stages)) return block(lane, target), true;
  }
  struct queue *collector = station->collector ? station->collector->queue : NULL;
  if (collector && holds_too_much(collector)) return block(lane, collector), true;
  return false;
}

/* Whether a thread that ran the loop which begins here could write to a full station. */
static bool has_full_exit(const struct station *head) {
  for (word cursor = 0; cursor < head->way_count; cursor++)
    if (head->ways[cursor].target != head && is_full(head->ways[cursor].target->queue)) return true;
  return false;
}

/* After records have left a station. */
static inline void note_room(struct queue *queue) {
  if (LIKELY(is_alone(&queue->among_full)) || is_full(queue)) return;
  move_links(&ready_lanes, &queue->blocked_lanes);
  if (most(queue->waiting.bytes, queue->held.bytes) > chip.bound / 2) return;
  queue->bound = chip.bound;
  remove_link(&queue->among_full);
}

static void raise_bound(struct queue *queue, long margin) {
  queue->bound = most(queue->bound, most(queue->waiting.bytes, queue->held.bytes)) + margin;
  move_links(&ready_lanes, &queue->blocked_lanes);
}

/* For when nothing at all can move. Gives whether any lane was waiting for room. */
COLD static bool double_bounds(void) {
  bool has_helped = false;
  for (struct link *link = full_queues.next; link != &full_queues; link = link->next) {
    struct queue *queue = OWNER(link, struct queue, among_full);
    if (is_alone(&queue->blocked_lanes)) continue;
    raise_bound(queue, queue->bound);
    has_helped = true;
  }
  return has_helped;
}

/* A station that stays full lets in more with the logarithm of time, so that an endless loop cannot
 * starve new input. */
static void relieve_the_patient(word now) {
  for (struct link *link = full_queues.next; link != &full_queues; link = link->next) {
    struct queue *queue = OWNER(link, struct queue, among_full);
    if (now < queue->relief_at) continue;
    if (!is_alone(&queue->blocked_lanes)) raise_bound(queue, chip.bound / 4);
    queue->relief_at = now + (queue->patience *= 2);
  }
}

/* Whether what a producer waits for may itself be waiting for the producer's place in its lane, or for its cap. */
static bool may_be_in_the_way(const struct run *run, const struct station *box, const char *record) {
  const struct lane *lane = run->piece->lane;
  const struct piece *first = OWNER(lane->order.next, struct piece, link);
  const struct cap *cap = box->queue->cap;
  if (box->is_capped && first->progress == PENDING && first->input->cargo == RECORDS) return true;
  bool has_followers = run->piece->link.next != &lane->order || lane->records || (cap && !is_alone(&cap->waiting_lanes));
  return has_followers && waits_for_turn(box, record);
}

/* Whether a box whose call has emitted much must wait before it goes on. */
static bool must_wait(const struct run *run, const struct station *box, const char *record) {
  const struct lane *lane = run->piece->lane;
  struct load ahead = {lane->pending_load.records + lane->finished_load.records,
                       lane->pending_load.bytes + lane->finished_load.bytes};
  bool is_first = lane->order.next == &run->piece->link;
  return (!is_first && exceeds(ahead, chip.bound)) || waits_for_turn(box, record);
}
