/* What generated code writes to its ports becomes packets. */
#include "runtime.h"

enum {
  PACKET_RECORDS = 64,
  /* Sorting a packet into lanes is quadratic. */
  MIXED_RECORDS = 16,
};

static inline void close_port(struct run *run, word index) {
  run->filling[index] = NULL;
  run->frame.ports[index] = (struct port){run->spare, run->spare};
}

/* Gives each lane its records, in order. */
static void sort_into_lanes(struct packets *sealed, struct packet *mixed) {
  const struct station *target = mixed->station;
  word count = mixed->count, stride = mixed->stride;
  int lanes[MIXED_RECORDS];
  for (word n = 0; n < count; n++)
    lanes[n] = lane_of(target, target->layout, mixed->records + n * stride);
  for (word first = 0; first < count; first++) {
    int lane = lanes[first];
    if (lane < 0) continue;
    word alike = 0;
    for (word n = first; n < count; n++) alike += lanes[n] == lane;
    if (alike == count) {
      mixed->gate += lane;
      return append_one(sealed, mixed);
    }
    struct packet *packet = new_packet(target, stride, alike);
    packet->gate += lane;
    packet->may_wait = mixed->may_wait;
    copy_stages(packet->stages, mixed->stages, target->stars);
    char *to = packet->records;
    for (word n = first; n < count; n++) {
      if (lanes[n] != lane) continue;
      copy_record(to, mixed->records + n * stride, stride);
      to += stride, lanes[n] = -1;
    }
    append_one(sealed, packet);
  }
  free(mixed);
}

/* Closes all ports, in their order, so that what leaves a star goes ahead of its next stage. */
static void seal(struct run *run) {
  for (word index = 0; run->open_ports; index++) {
    struct packet *packet = run->filling[index];
    if (!packet) continue;
    const struct station *target = packet->station;
    packet->count = (run->frame.ports[index].next - packet->records) / packet->stride;
    close_port(run, index);
    run->open_ports--;
    count_records(&run->gains, run->station->turn_out, target->layout, packet->records,
                  packet->count);
    if (lanes_of(target) > 1) sort_into_lanes(&run->sealed, packet);
    else append_one(&run->sealed, packet);
  }
}

/* Moves the port's first record from the spare room to a packet. */
static void open_port(struct run *run, word index) {
  const struct way *way = &run->station->ways[index];
  const struct station *target = way->target;
  word stride = target->layout->stride;
  word most = lanes_of(target) > 1 ? MIXED_RECORDS : PACKET_RECORDS;
  word room = run->job->eager ? 1 : 2 * run->job->count + 2;
  if (room > most) room = most;

  struct packet *packet = new_packet(target, stride, room);
  packet->may_wait = way->may_wait;
  for (word star = 0; star < target->stars; star++)
    packet->stages[star] = star < way->keep ? run->stages[star] : 0;
  if (way->next) packet->stages[way->keep - 1]++;
  copy_record(packet->records, run->spare, stride);
  run->filling[index] = packet;
  run->frame.ports[index] = (struct port){packet->records + stride, packet->records + room * stride};
  run->open_ports++;
}

void snet_rt_port_full(struct run *run, word index) {
  if (!run->filling[index]) open_port(run, index);
  if (run->frame.ports[index].next < run->frame.ports[index].end) return;
  seal(run);
  send_counts(run);
  publish(run);
}

/* Takes records through the station's region. */
static void run_records(struct run *run, const uint32_t *stages, char *records, long count) {
  const struct station *station = run->station;
  for (word star = 0; star < station->stars; star++) {
    if (run->stages[star] == stages[star]) continue;
    seal(run);
    run->stages[star] = stages[star];
  }
  run->frame.current = records;
  run->frame.end = records + count * station->layout->stride;
  station->run(&run->frame);
}
