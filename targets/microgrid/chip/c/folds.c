/* Takes records through a fold, one at a time. The module `fold` of snet-abi describes its cells
 * and its stack. */
#include "runtime.h"

enum { FIRST_STACK_ENTRIES = 16 };

static inline bool is_in_fold(const struct run *run) { return run->station->kind == FOLD; }

/* The stack is the port after the station's own ports. It is full once less than one entry fits. */
static void resize_stack(struct run *run, long entries) {
  struct port *port = &run->frame.ports[run->station->port_count];
  long step = run->station->fold->entry_bytes, used = run->stack ? port->next - run->stack : 0;
  char *stack = SNetMemAlloc(entries * step);
  copy_record(stack, run->stack, used);
  free(run->stack);
  run->stack = stack;
  *port = (struct port){stack + used, stack + (entries - 1) * step};
}

static void grow_stack(struct run *run) {
  const struct port *port = &run->frame.ports[run->station->port_count];
  resize_stack(run, 2 * ((port->end - run->stack) / run->station->fold->entry_bytes + 1));
}

static void reverse_entries(char *first, char *last, long step) {
  for (; first < last; first += step, last -= step) {
    for (long at = 0; at < step; at += sizeof(word)) {
      word own = AT(word, first, at);
      AT(word, first, at) = AT(word, last, at);
      AT(word, last, at) = own;
    }
  }
}

/* Takes the stack's entries through their stations, depth first. New entries are reversed, so
 * that they are popped in the order of their pushing. Those below `ordered` have been reversed
 * already. */
static void empty_stack(struct run *run) {
  struct port *port = &run->frame.ports[run->station->port_count];
  long step = run->station->fold->entry_bytes;
  word entry[step / sizeof(word)];
  for (long ordered = 0; port->next > run->stack;) {
    reverse_entries(run->stack + ordered, port->next -= step, step);
    ordered = port->next - run->stack;
    copy_record((char *)entry, port->next, step);
    const struct station *member = &snet_net.stations[entry[0]];
    char *record = (char *)(entry + 1), *end = record + member->layout->stride;
    if (member->kind == OBSERVE) {
      send_message(MSG_RECORDS, member, 0, member->layout, record, 1);
      run->frame.current = record;
      run->frame.end = end;
      member->run_region(&run->frame);
    } else {
      member->run_alone(&run->frame, &(struct cursor){record, end, NULL, 0});
    }
  }
}

static void fold_record(struct run *run, const uint32_t *stages, char *record) {
  const struct station *station = run->station;
  const struct fold *fold = station->fold;
  const struct layout *layout = fold->release->layout;
  const char *end = record + station->layout->stride;
  KEY(key, station, stages, record);
  word before = run->table->used, *cell = look_up(run->table, key, layout->stride / sizeof(word));
  if (run->table->used > before) {
    *cell = CELL_VACANT;
    for (word n = 0; n < station->splits; n++)
      AT(uint32_t, (char *)cell, layout->keys[n]) = key.words[n];
  }
  enter_stages(run, stages);
  if (fold->finish && !run->stack) resize_stack(run, FIRST_STACK_ENTRIES);
  fold->run(&run->frame, record, end, &cell);
  if (fold->finish) {
    empty_stack(run);
    fold->finish(&run->frame, record, end, &cell);
  }
  if (*cell == CELL_VACANT) remove_entry(run->table, cell);
}

word snet_rt_may_release(struct run *run) {
  (void)run;
  return !mg_peek(&fault_state.has_failed);
}

c4snet_data_t *snet_rt_copy_field(c4snet_data_t *field) { return C4SNetDeepCopy(field); }

MG_SECTION(count_others, address, unused) { return ((const c4snet_data_t *)address)->others; }

/* Returns a reference for a box to a field of a fold's state. The field is copied first if it is
 * shared, since the box may write to it. */
c4snet_data_t *snet_rt_lend_field(c4snet_data_t *field) {
  bool is_counted = field && field->sharing == COUNTED;
  if (is_counted ? mg_exclusive(place_of(field), count_others, (long)field, 0)
                 : field && field->sharing == PINNED) {
    c4snet_data_t *shared = field;
    field = C4SNetDeepCopy(shared);
    C4SNetFree(shared);
  }
  return C4SNetShallowCopy(field);
}

/* There is nothing to undo, because no box on the chip can ask whether a field is shared. */
void snet_rt_reclaim_field(c4snet_data_t *field) { (void)field; }
