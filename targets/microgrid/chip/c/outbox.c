/* The outbox, which collects what a box call emits. Generated code handles a call with exactly one
 * output, and calls these functions otherwise. */
#include <stdarg.h>

#include "runtime.h"

enum {
  /* A call's outbox doubles between these sizes, for as long as it fills quickly. */
  FIRST_OVERFLOW_BYTES = 1536,
  LAST_OVERFLOW_BYTES = 48 << 10,
  QUICK_FILL_CYCLES = 32000,
};

/* Returns a chunk with room for `bytes` of outputs, and for the entry that exceeds them. */
static inline struct chunk *new_overflow(struct station *box, long bytes) {
  long step = box->step;
  return new_chunk(box, OUTPUTS, step, bytes / step + INLINED_WORDS * sizeof(word) / step + 2);
}

/* Moves the outbox to a new chunk, in which it is full at `bytes`. */
static void overflow(struct run *run, struct chunk *chunk, long bytes) {
  struct chunk *old = run->overflow;
  long kept = run->frame.outbox_next - outbox_start(run) - run->shed_bytes;
  /* A narrow variant of a wide box leaves the end of its entry, which may lie beyond the frame,
   * unwritten. */
  copy_record(chunk->items, outbox_start(run) + run->shed_bytes,
              old ? kept : min(kept, sizeof run->frame.outbox));
  free(old);
  run->overflow = chunk;
  run->shed_bytes = 0;
  run->frame.outbox_next = chunk->items + kept;
  run->frame.outbox_end = chunk->items + (bytes / chunk->step + 1) * chunk->step;
  run->filled_at = mg_cycles();
}

/* C4SNetOut calls this when the outbox is full, which is also how note_allocation reports large
 * fields. It sheds the outputs or enlarges the outbox. */
void snet_rt_outbox_full(struct run *run) {
  word call = run->frame.call;
  mg_poke(&run->frame.call, 0);
  bool is_asked = poll_request(run), is_heavy = run->allocated - run->accounted > RUN_BYTES;
  struct station *box = station_of(call);
  long step = box->step, used = run->frame.outbox_next - outbox_start(run),
       bytes = max(FIRST_OVERFLOW_BYTES, used);
  bool is_full = run->overflow &&
                 used + 2 * step + INLINED_WORDS * (long)sizeof(word) > run->overflow->room * step;
  if (is_full && mg_cycles() - run->filled_at < QUICK_FILL_CYCLES)
    bytes = min(2 * bytes, LAST_OVERFLOW_BYTES);
  /* A call in a fold sheds nothing, because the fold's stack takes all its outputs when it
   * returns. */
  if (is_in_fold(run)) {
    bytes = max(FIRST_OVERFLOW_BYTES, 2 * used);
    is_full = is_asked = is_heavy = false;
    mg_poke(&run->accounted, run->allocated);
  }
  /* Allocate first: a large chunk may come from the scheduler's core, which shedding is about to
   * make busy. */
  struct chunk *next = new_overflow(box, bytes);
  if (is_full ||
      ((is_asked || is_heavy) && (used - run->shed_bytes > step || has_work_to_shed(run)))) {
    shed(run, call, run->frame.outbox_next, WITHIN_CALL);
    free(run->overflow);
    reset_outbox(run);
    run->frame.outbox_next = outbox_start(run);
    if (mg_peek(&run->must_wait)) wait_for_room(run, call);
  }
  overflow(run, next, bytes);
  mg_poke(&run->frame.call, call);
}

/* The out-of-line version, for boxes that were compiled without the inlined one. */
void(C4SNetOut)(void *handle, int variant, ...) {
  struct run *run = handle;
  const struct station *box = station_of(run->frame.call);
  word count = (word)variant - 1 < box->variants ? box->variant_lengths[variant - 1] : 0;
  if (UNLIKELY(box->step > INLINED_WORDS * sizeof(word)) && !run->overflow)
    snet_rt_outbox_full(run);
  word *entry = (word *)run->frame.outbox_next;
  va_list values;
  va_start(values, variant);
  *entry = variant;
  for (word n = 1; n <= count; n++) entry[n] = va_arg(values, word);
  va_end(values);
  char *next = (char *)entry + box->step;
  __asm__ volatile("" : : : "memory");
  run->frame.outbox_next = next;
  if (next >= run->frame.outbox_end) snet_rt_outbox_full(run);
}

/* Converts the values of an entry that the box passed as integers but that its variant declares as
 * doubles. The masks have a bit for each value. */
void snet_rt_to_doubles(struct run *run, word *entry, unsigned integers,
                        unsigned unsigned_integers) {
  const struct station *box = station_of(run->frame.call);
  word variant = (word)AT(int, entry, 0) - 1;
  integers &= variant < box->variants ? box->variant_doubles[variant] : 0;
  for (entry++; integers; entry++, integers >>= 1, unsigned_integers >>= 1)
    if (integers & 1)
      AT(double, entry, 0) = unsigned_integers & 1 ? (double)*entry : (double)(long)*entry;
}

/* Takes the outputs through the rest of their segment in this thread, one after another. */
static void follow_outputs(struct run *run, word call, char *entries, long bytes) {
  struct chunk *chunk = run->overflow;
  word copy[chunk ? 1 : bytes / sizeof(word)];
  if (!chunk) {
    copy_record((char *)copy, entries, bytes);
    entries = (char *)copy;
  }
  reset_outbox(run);
  struct level level = {{entries, entries + bytes, run->frame.current, call}, run->level};
  run->level = &level;
  station_of(call)->queue->run(&run->frame, &level.cursor);
  run->level = level.outer;
  if (run->emptied_level == &level) run->emptied_level = level.outer;
  if (chunk) free(chunk);
}

__attribute__((noinline)) static void take_outputs(struct run *run, word call) {
  bool is_asked = poll_request(run);
  struct station *box = station_of(call);
  char *entries = outbox_start(run) + run->shed_bytes;
  long bytes = run->frame.outbox_next - entries, count = bytes / box->step;
  mg_mark(MARK_RETURN, box->number);
  word cost = count > 1 ? mg_peek(&box->queue->costs[OUTPUTS]) : 1;
  bool is_much =
      !cost || cost * count > LONG_RUN_CYCLES || (is_asked && (count > 1 || has_work_to_shed(run)));
  if (is_much && !is_in_fold(run)) {
    shed(run, call, run->frame.outbox_next, AFTER_CALL);
  } else {
    mg_mark(MARK_OUTPUTS, box->number << 32 | count);
    share_inherited(box, run->frame.current, count);
    if (count) return follow_outputs(run, call, entries, bytes);
  }
  if (run->overflow) free(run->overflow);
  reset_outbox(run);
}

/* Generated code calls this after a box call that did not leave exactly one output, or that has a
 * request. Many calls have no output, so that case avoids the large stack frame of take_outputs. */
void snet_rt_outputs(struct run *run, word call) {
  if (run->frame.request || run->frame.outbox_next != (char *)run->frame.outbox)
    return take_outputs(run, call);
  const struct station *box = station_of(call);
  mg_mark(MARK_RETURN, box->number);
  reset_outbox(run);
  if (box->inherited_count || AT(const word, run->frame.current, 0))
    share_inherited(box, run->frame.current, 0);
}

/* Reports a variant that the box does not have. The box may have freed the fields that it was
 * given, so they are cleared. */
void snet_rt_wrong_variant(struct run *run, word call, const int *entry) {
  const struct station *box = station_of(call);
  for (word n = 0; n < box->member_count; n++)
    AT(word, run->frame.current, box->members[n].offset) = 0;
  send_message(MSG_VARIANT, box, *entry, box->layout, run->frame.current, 1);
  release_record(box->layout, run->frame.current);
}
