/* Before any input, the host sends the value of each parameter. Between those messages it asks for
 * calls of the boxes that make parameters, whose results it receives like any output. */
#include "runtime.h"

static void call_maker(struct station *maker) {
  struct chunk *chunk = new_chunk(maker, RECORDS, maker->layout->stride, 1);
  memset(chunk->items, 0, chunk->step);
  chunk->count = 1;
  offer_input(chunk);
  for (word ticks = 1; ticks; ticks = tick()) mg_idle(ticks * TICK_CYCLES);
}

/* If a maker has failed, the host closes the input instead. */
static void open_parameters(void) {
  if (snet_net.parameter_count)
    chip.parameters = SNetMemAlloc(snet_net.parameter_count * sizeof(word));
  for (word left = snet_net.parameter_count; left;) {
    long size;
    const struct header *header = receive(&size);
    if (size < 0 || header->kind == MSG_ABANDON) exit(0);
    if (header->kind == MSG_MAKE) {
      call_maker(&snet_net.stations[header->station]);
      continue;
    }
    word value = header->detail;
    if (size > (long)sizeof *header) {
      unpack_field(&value, (const char *)(header + 1));
      ((c4snet_data_t *)value)->sharing = PINNED;
    }
    chip.parameters[header->station] = value;
    left--;
  }
}
