/* The first thread: it sizes the runtime for the chip, reads the input, and waits for the end. */
#include "runtime.h"

enum {
  /* A section takes turns with every thread of its core, so a large chip keeps walkers away from
   * its exclusive places. */
  CORES_PER_PLACE = 16,
  /* From this size on, the first walker has a core to itself. It is often the one that feeds all others. */
  CORES_FOR_SOLO = 32,
  /* The exclusive context, and this thread. */
  OTHER_FAMILIES = 2,
  REGISTERS_PER_THREAD = 32,
  MIN_BACKLOG = 256,
  POLL_CYCLES = 10000,
};

static void measure_chip(void) {
  chip.cores = mg_cores();
  chip.first_walking = chip.cores / CORES_PER_PLACE;
  chip.places = chip.first_walking ? chip.first_walking : chip.cores;
  chip.first_place = chip.places > 1;
  chip.places -= chip.first_place;
  long entries = least(mg_parameter("core.families"), mg_parameter("core.threads"));
  entries = least(entries, mg_parameter("core.registers") / REGISTERS_PER_THREAD);
  chip.walkers_per_core = least(mg_parameter("program.walkers"), entries - OTHER_FAMILIES);
  long solo = chip.cores >= CORES_FOR_SOLO;
  chip.first_sharing = chip.first_walking + solo;
  chip.walkers = solo + chip.walkers_per_core * (chip.cores - chip.first_sharing);
  chip.backlog = MIN_BACKLOG + 2 * chip.walkers;
}

static void read_limits(void) {
  word size = sizeof(struct header) + snet_net.station_count * sizeof(word);
  struct header *header = SNetMemAlloc(size);
  mg_receive(header, size);
  chip.limits = (const word *)(header + 1);
}

static void read_input(const struct station *entry) {
  struct header *header = NULL;
  for (long room = 0, size; (size = mg_receive(header, room)) >= 0;) {
    if (size > room) {
      free(header);
      header = SNetMemAlloc(room = size);
    } else if (header->kind == SAY_RECORDS) {
      struct packet *packet = unpack(header, entry);
      packet->may_wait = true;
      deliver(packet, NULL);
    } else if (pool_is_idle()) {
      say(SAY_IDLE, entry, 0, entry->layout, NULL, 0);
    } else {
      mg_idle(POLL_CYCLES);
    }
  }
}

static void check_ending(const struct station *station) {
  if (station->kind <= BOX) return;
  for (const struct gate *gate = station->gates; gate < station->gates + lanes_of(station); gate++)
    if (gate->input.records || gate->oldest || gate->first_turn)
      give_up("internal error: the network stopped with work left\n");
}

int main(void) {
  const struct station *entry = snet_net.stations;
  measure_chip();
  read_limits();
  open_pool();
  for (word n = 0; n < entry->member_count; n++) {
    struct packet *packet = new_packet(entry, entry->layout->stride, 1);
    write_trigger(packet->records, entry, n);
    deliver(packet, NULL);
  }
  read_input(entry);
  mg_await_idle();
  for (word n = 0; n < snet_net.station_count; n++) check_ending(&snet_net.stations[n]);
  return 0;
}
