/* Back-pressure. Part of the scheduler.
 *
 * No job starts while a station that it leads to is full. A feedback edge holds nothing back, and a
 * full station in a star still admits records to stages deeper than all that it has, so the deepest
 * work can always go on. A box that goes on emitting waits while too much is ahead of it in its
 * lane.
 */
#include "runtime.h"

enum { FIRST_RAISE_CYCLES = 1 << 20 };

/* The queues that lanes have been waiting for. */
static struct link full_queues = {&full_queues, &full_queues};

static inline bool is_full(const struct queue *queue) {
  return exceeds(queue->waiting, queue->bound);
}

/* Whether a reorder buffer holds back more results than its bound allows. */
static inline bool holds_too_much(const struct queue *queue) {
  return exceeds(queue->held, queue->bound);
}

/* Computes the stages of a record after it has passed a port. */
static void stages_after_port(uint32_t *stages, const struct port_plan *plan,
                              const uint32_t *before) {
  for (word star = 0; star < plan->target->stars; star++)
    stages[star] = star < plan->keep ? before[star] : 0;
  if (plan->next) stages[plan->keep - 1]++;
}

COLD static bool admits_when_full(const struct port_plan *plan, const uint32_t *before) {
  uint32_t stages[plan->target->stars + 1];
  stages_after_port(stages, plan, before);
  return plan->keep && plan->target->lane_stars && !has_lane_from(plan->target, stages);
}

COLD static void block_lane(struct lane *lane, struct queue *full) {
  insert_before(&full->blocked_lanes, &lane->link);
  if (is_linked(&full->among_full)) return;
  insert_before(&full_queues, &full->among_full);
  full->raise_interval = FIRST_RAISE_CYCLES;
  full->raise_at = mg_cycles() + FIRST_RAISE_CYCLES;
}

/* If a lane's work at these stages leads to a full station, makes the lane wait for room and
 * returns true. */
static inline bool is_blocked(struct lane *lane, const uint32_t *stages) {
  const struct station *station = lane->station;
  const struct port_plan *const *exit = station->queue->exits;
  for (long left = station->queue->exit_count; left--; exit++) {
    struct queue *target = (*exit)->target->queue;
    if (is_full(target) && !admits_when_full(*exit, stages)) {
      block_lane(lane, target);
      return true;
    }
  }
  struct queue *reorder_buffer = station->reorder_buffer ? station->reorder_buffer->queue : NULL;
  if (reorder_buffer && holds_too_much(reorder_buffer)) {
    block_lane(lane, reorder_buffer);
    return true;
  }
  return false;
}

/* Whether a thread that ran the loop which begins here could write to a full station. */
static bool has_full_exit(const struct station *head) {
  for (word cursor = 0; cursor < head->port_count; cursor++)
    if (head->port_plans[cursor].target != head && is_full(head->port_plans[cursor].target->queue))
      return true;
  return false;
}

/* Call this after records have left a station. It wakes the blocked lanes if there is room, and
 * resets a raised bound once the load is low. */
static inline void note_room(struct queue *queue) {
  if (LIKELY(!is_linked(&queue->among_full)) || is_full(queue)) return;
  move_links(&ready_lanes, &queue->blocked_lanes);
  if (max(queue->waiting.bytes, queue->held.bytes) > chip.bound / 2) return;
  queue->bound = chip.bound;
  remove_link(&queue->among_full);
}

static void raise_bound(struct queue *queue, long margin) {
  queue->bound = max(queue->bound, max(queue->waiting.bytes, queue->held.bytes)) + margin;
  move_links(&ready_lanes, &queue->blocked_lanes);
}

/* Prevents deadlock when nothing can move. Returns whether any lane was waiting for room. */
COLD static bool double_bounds(void) {
  bool has_helped = false;
  for (struct link *link = full_queues.next; link != &full_queues; link = link->next) {
    struct queue *queue = OWNER(link, struct queue, among_full);
    if (is_empty(&queue->blocked_lanes)) continue;
    raise_bound(queue, queue->bound);
    has_helped = true;
  }
  return has_helped;
}

/* The bound of a station that stays full grows with the logarithm of the time, so that an endless
 * loop cannot starve new input. */
static void raise_overdue_bounds(word now) {
  for (struct link *link = full_queues.next; link != &full_queues; link = link->next) {
    struct queue *queue = OWNER(link, struct queue, among_full);
    if (now < queue->raise_at) continue;
    if (!is_empty(&queue->blocked_lanes)) raise_bound(queue, chip.bound / 4);
    queue->raise_at = now + (queue->raise_interval *= 2);
  }
}

/* Whether the work that a producer waits for may itself be waiting behind the producer, in its lane
 * or for its cap. */
static bool may_be_in_the_way(const struct run *run, const struct station *box,
                              const char *record) {
  const struct lane *lane = run->piece->lane;
  const struct piece *first = OWNER(lane->order.next, struct piece, link);
  const struct cap *cap = box->queue->cap;
  if (box->is_capped && first->progress == PENDING && first->input->item_kind == RECORDS)
    return true;
  bool has_followers = run->piece->link.next != &lane->order || lane->records ||
                       (cap && !is_empty(&cap->waiting_lanes));
  return has_followers && waits_in_reorder_buffer(box, record);
}

/* Whether back-pressure makes a box wait before its call emits more. */
static bool must_wait(const struct run *run, const struct station *box, const char *record) {
  const struct lane *lane = run->piece->lane;
  struct load ahead = {lane->pending_load.records + lane->finished_load.records,
                       lane->pending_load.bytes + lane->finished_load.bytes};
  bool is_first = lane->order.next == &run->piece->link;
  return (!is_first && exceeds(ahead, chip.bound)) || waits_in_reorder_buffer(box, record);
}
