/* Chunks, and lists of them. */
#include "runtime.h"

/* Returns an empty chunk for `room` items of `step` bytes. The caller sets its stages. */
static struct chunk *new_chunk(struct station *station, enum item_kind item_kind, long step,
                               long room) {
  word head = (sizeof(struct chunk) + station->stars * sizeof(uint32_t) + 7) & -8ul;
  word parent = item_kind == OUTPUTS ? station->layout->stride : 0;
  struct chunk *chunk = SNetMemAlloc(head + parent + room * step);
  char *start = (char *)chunk + head;
  chunk->next = NULL;
  chunk->station = station;
  chunk->items = start + parent;
  chunk->parent = parent ? start : NULL;
  chunk->bytes = chunk->count = chunk->taken = chunk->cursor = chunk->overtakes = chunk->bucket = 0;
  chunk->room = room;
  chunk->step = step;
  chunk->users = 1;
  chunk->item_kind = item_kind;
  return chunk;
}

/* Returns an empty chunk for the same lane as `model`. */
static struct chunk *chunk_like(const struct chunk *model, long room) {
  struct chunk *chunk = new_chunk(model->station, model->item_kind, model->step, room);
  copy_stages(chunk->stages, model->stages, model->station->stars);
  chunk->cursor = model->cursor;
  chunk->overtakes = model->overtakes;
  chunk->bucket = model->bucket;
  return chunk;
}

static inline char *item_of(const struct chunk *chunk, long index) {
  return chunk->items + index * chunk->step;
}

static inline void add_items(struct chunk *chunk, const char *items, long count) {
  copy_record(item_of(chunk, chunk->count), items, count * chunk->step);
  chunk->count += count;
}

static inline void drop_use(struct chunk *chunk) {
  if (!--chunk->users) free(chunk);
}

/* Sets the `bytes` of a chunk of RECORDS. */
static void measure_bytes(struct chunk *chunk) {
  const struct layout *layout = chunk->station->layout;
  const char *record = chunk->items, *end = item_of(chunk, chunk->count);
  long bytes = sizeof *chunk + chunk->room * chunk->step;
  if (layout->field_count || mg_peek(&has_rests))
    for (; record < end; record += layout->stride) bytes += field_bytes(layout, record);
  chunk->bytes = bytes;
}

static inline void append(struct chunks *to, struct chunks more) {
  if (!more.first) return;
  *(to->first ? &to->last->next : &to->first) = more.first;
  to->last = more.last;
}

static inline void append_one(struct chunks *to, struct chunk *chunk) {
  chunk->next = NULL;
  append(to, (struct chunks){chunk, chunk});
}

static inline void prepend_one(struct chunks *to, struct chunk *chunk) {
  if (!(chunk->next = to->first)) to->last = chunk;
  to->first = chunk;
}

/* Removes the first chunk, if any. Its `next` is left unchanged. */
static inline struct chunk *take_first(struct chunks *from) {
  struct chunk *chunk = from->first;
  if (chunk) from->first = chunk->next;
  return chunk;
}

static inline struct chunks take_all(struct chunks *from) {
  struct chunks all = *from;
  from->first = NULL;
  return all;
}

static inline void add_load(struct load *load, const struct chunk *chunk, long sign) {
  load->records += sign * (chunk->count - chunk->taken);
  load->bytes += sign * chunk->bytes;
}

/* Whether a load is over a bound in bytes. Two records for each thread always fit, however large
 * they are. */
static inline bool exceeds(struct load load, long bound) {
  return load.bytes > bound && load.records > 2 * chip.threads;
}
