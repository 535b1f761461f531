/* The parts of the runtime, and what they call in each other.
 *
 * Records wait at a station's *gates*, in *packets*. A *walker* is a family of one thread that takes
 * a *job* from a gate, runs it, and offers the results to the next gates. A gate's queues are
 * touched only at its exclusive place, and no section waits for another place except the heap's.
 */
#ifndef SNET_RUNTIME_H
#define SNET_RUNTIME_H

#include <microgrid.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "C4SNet.h"
#include "memfun.h"
#include "net.h"

/* Set before the first walker starts. */
static struct {
  /* Core 0 serves the pool and the port. Gates and fields have `places` cores from `first_place` on.
   * Walkers run on the cores from `first_walking`, and share those from `first_sharing`. */
  long cores, first_place, places, first_walking, first_sharing;
  long walkers_per_core, walkers;
  /* How many records may wait at a gate, or behind it, before their producers are held back. */
  long backlog;
  /* For each station, the most walkers that the user allows at one of its gates, or zero. */
  const word *limits;
} chip;

/* A collector also gets packets of `struct count`. */
enum cargo { RECORDS, NEW_TURNS, COUNTS };

struct packet {
  struct packet *next;
  struct gate *gate;
  const struct station *station;
  char *records;
  uint32_t count, stride;
  uint8_t cargo, may_wait;
  uint32_t stages[];
};

struct packets {
  struct packet *first, *last;
  long records;
};

/* A stretch of a gate's input. It owns the packets whose last record it has. */
struct job {
  struct job *next;
  struct packet *packet;
  uint32_t skip, count, owned;
  bool done;
  /* All older results are delivered, so this job delivers its own. */
  bool direct;
  /* The calls are slow, or not yet timed, so no result waits for the next. */
  bool eager;
  struct packets results;
};

struct table {
  struct entry **buckets;
  word size, used;
};

struct gate {
  /* At the gate's place. */
  struct packets input;
  struct job *oldest, *newest;
  uint32_t taken, grain;
  int32_t active, invited, limit;
  long held;
  bool releasing;
  /* At the pool's place. */
  _Alignas(64) struct gate *next_waiting;
  long waiting;
  /* For the one active walker of a station that has state. */
  _Alignas(64) struct table table;
  long stored, peak;
  /* The host reads the cells only while this is zero. */
  word changing;
  struct turn *first_turn, *last_turn;
};
_Static_assert(sizeof(struct gate) == GATE_BYTES, "the compiler reserves the gates");

struct count {
  struct turn *turn;
  long change;
};

struct counts {
  struct count *items;
  long length, room;
};

/* A job under way. Boxes have it as their handle. */
struct run {
  struct frame frame;
  const struct station *station;
  struct gate *gate;
  struct job *job;
  uint32_t *stages;
  /* A port without a packet points to `spare`, which has room for one record. */
  struct packet **filling;
  char *spare;
  long open_ports;
  struct packets sealed;
  struct counts gains, losses;
  long faults;
  /* Calls of C4SNetOut. */
  word emitted;
};

/* For src/jobs.rs. A job begins with a mark of its station's number and its records. */
enum mark { MARK_ENDED = -1, MARK_HELD_BACK = -2 };

/* The kinds of message, as in src/wire.rs. */
enum message { SAY_RECORDS, SAY_FAULT, SAY_VARIANT, SAY_STUCK, SAY_LIMITS, SAY_PAUSE, SAY_IDLE };

/* fields.c */
static void retain_record(const struct layout *, const char *record);
static void release_record(const struct layout *, const char *record);

/* pool.c */
static void invite(struct gate *, long walkers);

/* gates.c */
static void serve(struct gate *);
static void deliver(struct packet *list, struct gate **kept);
static void publish(struct run *);

/* ports.c */
static void run_records(struct run *, const uint32_t *stages, char *records, long count);

/* turns.c */
static void count_records(struct counts *, word depth, const struct layout *, const char *, long);
static void send_counts(struct run *);

/* wire.c */
static void say(enum message, const struct station *, long detail, const struct layout *,
                const char *records, long count);

/* stations.c */
static void work(struct gate *, struct job *, struct packets *results);

static inline long least(long a, long b) { return a < b ? a : b; }

static inline long place_of(const void *object, word spacing) {
  return chip.first_place + (word)object / spacing % chip.places;
}

/* Records are whole words, and too short for memcpy to pay. */
static inline void copy_record(char *to, const char *from, word stride) {
  for (word at = 0; at < stride; at += sizeof(word)) AT(word, to, at) = AT(const word, from, at);
}

static inline void append(struct packets *to, struct packets more) {
  if (!more.first) return;
  *(to->first ? &to->last->next : &to->first) = more.first;
  to->last = more.last;
  to->records += more.records;
}

static inline void append_one(struct packets *to, struct packet *packet) {
  append(to, (struct packets){packet, packet, packet->count});
}

/* It is addressed to the station's first gate, and its stages are not set. */
static struct packet *new_packet(const struct station *station, word stride, long count) {
  word head = (sizeof(struct packet) + station->stars * sizeof(uint32_t) + 7) & -8ul;
  struct packet *packet = SNetMemAlloc(head + count * stride);
  *packet = (struct packet){.gate = station->gates, .station = station, .count = count,
                            .records = (char *)packet + head, .stride = stride};
  return packet;
}

static inline void copy_stages(uint32_t *to, const uint32_t *from, word stars) {
  for (word star = 0; star < stars; star++) to[star] = from[star];
}

/* A box has all its lanes, so that a slow replica holds back no other. State needs only enough of
 * them to keep the cores busy. */
static inline word lanes_of(const struct station *station) {
  return station->kind == BOX || station->lanes < (word)chip.cores ? station->lanes
                                                                   : (word)chip.cores;
}

static inline word lane_of(const struct station *station, const struct layout *layout,
                           const char *record) {
  uint32_t hash = 0;
  for (word split = 0; split < station->splits; split++)
    hash = hash * 0x9e3779b1 + AT(const uint32_t, record, layout->keys[split]);
  return (hash ^ hash >> 8 ^ hash >> 16 ^ hash >> 24) % lanes_of(station);
}

#endif
