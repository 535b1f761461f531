/* The main thread sets the runtime up for the chip. Then it alternates between feeding input to the
 * network and the monitor's ticks. */
#include "runtime.h"

enum {
  BOUND_BYTES = 32 << 10,
  BOUND_BYTES_PER_CORE = 4 << 10,
  MAX_PARTITIONS = 16,
  /* The assumed cost of the region behind a box, until it has been measured. */
  REGION_CYCLES = 50,
};

static void *zeroed(word bytes) { return memset(SNetMemAlloc(bytes), 0, bytes); }

static struct cap *new_cap(long limit) {
  struct cap *cap = SNetMemAlloc(sizeof *cap);
  *cap = (struct cap){.limit = limit};
  init_link(&cap->waiting_lanes);
  return cap;
}

/* `limit` is the most concurrent calls that the user allows, or zero. `is_cut` says that some box
 * of the segment has a limit, so that each of its stations runs alone. */
static void open_station(struct station *station, word limit, bool is_cut) {
  struct queue *queue = station->queue = zeroed(sizeof *queue);
  init_link(&queue->blocked_lanes);
  init_link(&queue->among_full);
  queue->bound = chip.bound;
  queue->head = is_cut ? station : station->head;
  queue->run = is_cut ? station->run_alone : station->run_segment;
  queue->exits = is_cut ? station->own_exits : station->exits;
  queue->exit_count = is_cut ? station->own_exit_count : station->exit_count;
  if (is_cut || station->is_last) queue->costs[OUTPUTS] = REGION_CYCLES;
  if (station->exclusive && station->exclusive != station)
    queue->cap = station->exclusive->queue->cap;
  else if (station->exclusive || has_state(station)) queue->cap = new_cap(1);
  else if (limit) queue->cap = new_cap(limit);
  station->is_capped = queue->cap || station->replica_cap;
  if (station->partitions) {
    long threads = min(chip.cores, PARTITION_CORES) * chip.full_block;
    station->partitions = station->splits && station->kind != REORDER_BUFFER && !station->exclusive
                              ? min(threads, MAX_PARTITIONS)
                              : 1;
    station->tables = zeroed(station->partitions * sizeof *station->tables);
  }
}

static void open_stations(void) {
  word count = snet_net.station_count, size = sizeof(struct header) + count * sizeof(word);
  struct station *stations = snet_net.stations;
  struct header *header = SNetMemAlloc(size);
  mg_receive(header, size);
  fault_state.keeps_going = header->detail;
  const word *limits = (const word *)(header + 1);
  bool *is_cut = zeroed(count);
  for (word n = 0; n < count; n++) is_cut[stations[n].head->number] |= limits[n] != 0;
  for (word n = 0; n < count; n++)
    open_station(&stations[n], limits[n], is_cut[stations[n].head->number]);
  for (word n = 0; n < count; n++) {
    bool may_claim = stations[n].can_run_loop && !is_cut[n];
    for (word member = 0; member < stations[n].loop_length; member++)
      may_claim &= !is_cut[stations[n].loop_stations[member]->number];
    stations[n].queue->may_claim_loop = may_claim;
  }
  free(is_cut);
  free(header);
}

/* Delivers a list of chunks, if any, and returns whether a station has room for more. */
MG_SECTION(admit, first, station) {
  if (first) {
    deliver((struct chunks){(struct chunk *)first, NULL});
    dispatch();
  }
  return !is_full(((struct station *)station)->queue);
}

MG_SECTION(close_input, unused, unused_too) {
  scheduler.is_input_closed = true;
  dispatch();
  return 0;
}

static void last_thread(long index) {
  (void)index;
  for (word n = 0; n < snet_net.station_count; n++) {
    const struct station *station = &snet_net.stations[n];
    if (!is_idle(station) || (station->kind == REORDER_BUFFER && station->tables->used))
      fatal("internal error: the network stopped with work left\n");
  }
  exit(0);
}

/* Ends the program from a new thread, because `exit` flushes the boxes' files and a section must
 * not use those. If there is no room for the thread, the next tick tries again. */
COLD static void end_program(void) {
  mg_family family = mg_allocate(MG_CORE(chip.cores - 1), MG_PLAIN);
  if (!family) return;
  scheduler.is_input_closed = false;
  mg_detach(mg_create(family, last_thread));
}

/* The state of the input. Once it HAS_ENDED, one fold releases its states each time the network
 * comes to rest. */
enum input { HAS_ROOM, IS_FULL, IS_PAUSED, HAS_ENDED, IS_CLOSED };

static enum input close_down(void) {
  mg_exclusive_void(SCHEDULER_CORE, close_input, 0, 0);
  return IS_CLOSED;
}

static bool has_folds(void) {
  for (word n = 0; n < snet_net.station_count; n++)
    if (snet_net.stations[n].kind == FOLD) return true;
  return false;
}

/* The station that the main thread feeds: the entry, or the one at which a fold's states are
 * released. */
static long fed_station(void) {
  return (long)(releasing.station ? releasing.station->fold->release : snet_net.stations);
}

/* Delivers a list of chunks, if any, and returns whether the fed station has room for more. */
static inline bool offer_input(struct chunk *first) {
  return mg_exclusive(SCHEDULER_CORE, admit, (long)first, fed_station());
}

static enum input feed(struct chunk *first) { return offer_input(first) ? HAS_ROOM : IS_FULL; }

static enum input release_more(void) {
  if (mg_peek(&fault_state.has_failed)) return close_down();
  return releasing.sent < releasing.count ? feed(next_states().first) : HAS_ENDED;
}

/* Returns the host's next message, which is valid until the next call. `size` is negative if there
 * are no more. */
static inline struct header *receive(long *size) {
  static struct header *header;
  static long room;
  while ((*size = mg_receive(header, room)) > room) {
    free(header);
    header = SNetMemAlloc(room = *size);
  }
  return header;
}

static enum input read_message(void) {
  long size;
  struct header *header = receive(&size);
  if (size < 0) return has_folds() ? HAS_ENDED : close_down();
  if (header->kind == MSG_ABANDON) return close_down();
  if (header->kind != MSG_RECORDS) return IS_PAUSED;
  return feed(unpack(header, snet_net.stations));
}

static void send_triggers(struct station *entry) {
  if (!entry->member_count) return;
  struct chunk *chunk = new_chunk(entry, RECORDS, entry->layout->stride, entry->member_count);
  for (; chunk->count < chunk->room; chunk->count++)
    write_trigger(item_of(chunk, chunk->count), entry, chunk->count);
  mg_exclusive_void(SCHEDULER_CORE, admit, (long)chunk, (long)entry);
}

int main(void) {
  struct station *entry = snet_net.stations;
  open_clusters();
  chip.bound = mg_parameter("program.backlog") ?: BOUND_BYTES + BOUND_BYTES_PER_CORE * chip.cores;
  open_stations();
  open_monitor();
  open_parameters();
  send_triggers(entry);
  word ticks = 1;
  for (enum input input = HAS_ROOM;;) {
    if (input == IS_FULL) input = feed(NULL);
    if (input == IS_PAUSED) input = HAS_ROOM;
    word next_tick = (mg_cycles() / TICK_CYCLES + 1) * TICK_CYCLES, now;
    for (; input == HAS_ROOM && mg_cycles() < next_tick; ticks = 1)
      input = releasing.station ? release_more() : read_message();
    next_tick += (ticks - 1) * TICK_CYCLES;
    if ((now = mg_cycles()) < next_tick) mg_idle(next_tick - now);
    if ((ticks = tick())) continue;
    if (input == HAS_ENDED)
      input = !mg_peek(&fault_state.has_failed) && begin_release() ? HAS_ROOM : close_down();
    if (input == IS_PAUSED) send_message(MSG_IDLE, entry, 0, entry->layout, NULL, 0);
    ticks = 1;
  }
}
