/* The order of a lane's results. Part of the scheduler.
 *
 * Results wait in their piece until all earlier pieces are finished. In a segment with several
 * replicas or branches, a result may overtake an unfinished piece unless it has been through that
 * piece's *position*, which is a replica and a branch. The two have then parted at a combinator
 * that keeps no order.
 */
#include "runtime.h"

#define PIECE(at) OWNER(at, struct piece, link)

enum { BRANCH_MASK = (1 << BRANCH_BITS) - 1, REPLICAS = 1 << (32 - REPLICA_SHIFT) };

/* Free lists. Jobs and pieces both begin with a link, which chains them here. */
static struct link *spare_jobs, *spare_pieces;

static inline void *reuse(struct link **spares, word bytes) {
  struct link *spare = *spares;
  if (UNLIKELY(!spare)) return SNetMemAlloc(bytes);
  *spares = spare->next;
  return spare;
}

static inline struct piece *new_piece(struct lane *lane, struct link *before,
                                      enum progress progress) {
  struct piece *piece = reuse(&spare_pieces, sizeof *piece);
  piece->lane = lane;
  piece->progress = progress;
  piece->position = 0;
  piece->results.first = NULL;
  insert_before(before, &piece->link);
  lane->station->queue->pieces++;
  return piece;
}

static inline void remove_piece(struct piece *piece) {
  piece->lane->station->queue->pieces--;
  remove_link(&piece->link);
  piece->link.next = spare_pieces;
  spare_pieces = &piece->link;
}

/* The position of a record that is in a call of a box, and of that call's outputs. */
static uint32_t position_of(const struct station *box, const char *record) {
  if (!box->marks_origin) return 0;
  uint32_t replica = AT(const uint32_t, record, box->layout->origin) >> REPLICA_SHIFT;
  return replica << REPLICA_SHIFT | 1 << (STAGE_BITS + box->branch);
}

/* Inserts a chunk into a lane's stream as a pending piece. An urgent one is the next to start. */
static void add_pending(struct lane *lane, struct link *before, struct chunk *chunk,
                        bool is_urgent) {
  struct piece *piece = new_piece(lane, before, PENDING);
  piece->input = chunk;
  if (chunk->item_kind == OUTPUTS) piece->position = position_of(chunk->station, chunk->parent);
  insert_before(is_urgent ? lane->pending.next : &lane->pending, &piece->among_pending);
  add_load(&lane->pending_load, chunk, 1);
}

static inline void add_loads(struct load *load, struct chunks chunks, long sign) {
  for (struct chunk *chunk = chunks.first; chunk; chunk = chunk->next) add_load(load, chunk, sign);
}

/* Delivers a piece's results, or keeps them until the earlier pieces are finished. It may free the
 * piece: finished neighbours merge, and the first piece is never a finished one. */
static void finish_piece(struct piece *piece, struct chunks results) {
  struct lane *lane = piece->lane;
  struct link *next = piece->link.next, *previous = piece->link.previous;
  if (previous != &lane->order) add_loads(&lane->finished_load, results, 1);
  if (next != &lane->order && PIECE(next)->progress == FINISHED) {
    if (previous == &lane->order) add_loads(&lane->finished_load, PIECE(next)->results, -1);
    append(&results, PIECE(next)->results);
    remove_piece(PIECE(next));
  }
  if (previous == &lane->order) {
    deliver(results);
  } else if (PIECE(previous)->progress == FINISHED) {
    append(&PIECE(previous)->results, results);
  } else if (results.first) {
    piece->progress = FINISHED;
    piece->results = results;
    return;
  }
  remove_piece(piece);
}

/* Delivers those records of a chunk that have been through none of the `held_branches` of their
 * replica. Returns whether any are left. */
static bool let_pass(struct lane *lane, struct chunk *chunk, const uint16_t *held_branches) {
  word origin_at = chunk->station->layout->origin;
  struct chunk *passing = NULL;
  long kept = 0;
  for (long n = 0; n < chunk->count; n++) {
    char *record = item_of(chunk, n);
    uint32_t origin = AT(uint32_t, record, origin_at);
    if (held_branches[origin >> REPLICA_SHIFT] & origin >> STAGE_BITS) {
      if (kept++ < n) copy_record(item_of(chunk, kept - 1), record, chunk->step);
      continue;
    }
    if (!passing) passing = chunk_like(chunk, chunk->count - n);
    add_items(passing, record, 1);
  }
  if (!passing) return true;
  passing->bytes = chunk->bytes * passing->count / chunk->count;
  chunk->bytes -= passing->bytes;
  chunk->count = kept;
  add_load(&lane->finished_load, passing, -1);
  deliver((struct chunks){passing, passing});
  return kept;
}

/* Delivers the results that may overtake all unfinished pieces before them. */
COLD static void overtake(struct lane *lane) {
  uint16_t held_branches[REPLICAS] = {0};
  for (struct link *link = lane->order.next; link != &lane->order; link = link->next) {
    struct piece *piece = PIECE(link);
    if (piece->progress != FINISHED) {
      if (!piece->position) return;
      held_branches[piece->position >> REPLICA_SHIFT] |=
          piece->position >> STAGE_BITS & BRANCH_MASK;
      continue;
    }
    struct chunks results = take_all(&piece->results);
    for (struct chunk *chunk; (chunk = take_first(&results));) {
      if (let_pass(lane, chunk, held_branches)) append_one(&piece->results, chunk);
      else free(chunk);
    }
  }
}
