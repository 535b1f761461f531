/* The runtime's data, and what its parts call in each other. docs/internals/microgrid.md explains the design.
 *
 * Records wait in *chunks*, in the *lanes* of a station. The scheduler gives a stretch of a lane to a
 * *job*, which is a family of threads on one *cluster* of cores. Each thread has a *run* of the
 * records. The scheduler's data is touched only in sections at core 0's exclusive place, which never
 * wait for another place, and never look at single records except to let some overtake.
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

enum {
  SCHEDULER_CORE = 0,
  /* The monitor's period. Any store is assumed to be visible everywhere after half of it. */
  TICK_CYCLES = 8192,
  /* A run of cheap records is sized to take between these times. */
  SHORT_RUN_CYCLES = 30000,
  LONG_RUN_CYCLES = 200000,
  /* A run hands its results on when they have this size, fields included. */
  RUN_BYTES = 64 << 10,
};

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define COLD __attribute__((cold, noinline))
#define AT(type, record, offset) (*(type *)((record) + (offset)))

/* Set before the first job starts. */
static struct {
  long cores, cluster_cores;
  /* The threads that may run records on one core, once all are in use. */
  long full_block;
  /* Only the scheduler reads these, since they grow: the threads in use on one core, and on the chip. */
  long block, threads;
  /* How many bytes may wait at one place, unless it has too few records for all threads. */
  long bound;
  /* Each is set before the first job that can read it. */
  word *parameters;
} chip;

static struct {
  /* Set before the first job starts: a fault costs only its record. */
  bool keeps_going;
  /* For mg_peek. */
  word has_failed;
} ending;

/* A circular list has one of these as its head. One that is in no list points to itself. */
struct link {
  struct link *previous, *next;
};
#define OWNER(link, type, member) ((type *)((char *)(link) - offsetof(type, member)))

/* OUTPUTS are outbox entries of one box call. A collector also gets chunks of `struct count`. */
enum cargo { RECORDS, OUTPUTS, NEW_TURNS, COUNTS };

struct chunk {
  struct chunk *next;
  struct station *station;
  char *items;
  /* Of OUTPUTS: the record of their call. */
  char *parent;
  /* With those of its fields. */
  long bytes;
  /* The items: all, those that jobs have taken, those that would fit, and the size of each. */
  int count, taken, room, step;
  /* Its lane or piece, and the jobs that work on it. */
  int users;
  /* The port that it came through. */
  int cursor;
  uint8_t cargo, overtakes, bucket;
  uint32_t stages[];
};

struct chunks {
  struct chunk *first, *last;
};

struct load {
  long records, bytes;
};

/* A limit on the calls under way, or the one job that a station with state may have. */
struct cap {
  long limit, used;
  struct link waiting_lanes;
};

/* What the scheduler knows of a station. */
struct queue {
  /* Its segment's function, or its own if a limit on calls has cut the segment up. */
  segment_function *run;
  struct station *head;
  /* The ways that leave what `run` runs. */
  const struct way *const *exits;
  long exit_count;
  struct cap *cap;
  /* Whether one thread may run the loop that begins here. */
  bool may_claim_loop;

  /* A splay tree. */
  struct lane *lanes;
  /* The input of all lanes, and what a collector holds back. */
  struct load waiting, held;
  long pieces, bound;
  /* The size of a record with its fields, in the last input that a station with state has taken. */
  long record_bytes;
  /* The lanes that wait for room here, and when the bound will be raised for them. */
  struct link blocked_lanes, among_full;
  word relief_at, patience;
  /* Since when its lanes have been waiting for other jobs to end, or zero. */
  word waits_since;
  /* The cycles of a thread for one item of RECORDS and of OUTPUTS, or zero if they are unknown. */
  word costs[2];
};

/* A station's input at one stage, and the work that has begun on it. */
struct lane {
  /* Among the lanes that are ready, or that wait for a cap or for room. */
  struct link link;
  struct station *station;
  struct lane *lower, *higher;
  /* `returned` has come round a state loop, and may overtake `input`. */
  struct chunks input, returned;
  long records;
  /* All pieces in stream order, and those of them that are pending. */
  struct link order, pending;
  struct load pending_load, finished_load;
  long calls;
  /* One thread is running the circuit that begins here. */
  bool is_claimed;
  word overtaken_at;
  /* Its stages, and its bucket if the station has some. */
  uint32_t key[];
};

enum progress { PENDING, RUNNING, FINISHED };

/* A stretch of a lane's stream. */
struct piece {
  struct link link, among_pending;
  struct lane *lane;
  enum progress progress;
  /* The replica and branch that all its results will come from, as in an origin, or zero if unknown. */
  uint32_t position;
  struct chunk *input;
  struct chunks results;
};

/* SLICED: each run has a slice of a chunk. WHOLE: there is one run, which has the job's chunks.
 * PARTITIONED: each run takes the records of its partition from those. CIRCUIT is like WHOLE. */
enum form { SLICED, WHOLE, PARTITIONED, CIRCUIT };

/* What runs have made. Notices are for collectors, and wait for no order. */
struct harvest {
  struct chunks results, notices;
};

struct job {
  /* In the monitor's wheel. */
  struct link link;
  struct station *station;
  struct lane *lane;
  /* Only a sliced job has one. The results of others are delivered as they come. */
  struct piece *piece;
  enum form form;
  /* A sliced job's input is in so many chunks, without the first `skip` items. */
  struct chunks input, returned;
  int skip, chunk_count, records, grain, run_count;
  uint8_t cargo;
  /* It runs the body of its state loop too. */
  bool has_body;
  /* Its first threads on the scheduler's core have no run. */
  int unused_threads;
  /* It calls boxes. */
  bool may_be_slow;
  /* Its runs are accounted for one by one. */
  bool is_exploded;
  /* Its leader has taken the runs back from the monitor. */
  bool is_closed;
  /* Its runs that the scheduler has not yet collected, and those that still hold a cap or a claim. */
  int running, holding;
  /* Its cluster, or -1 if it runs within a producer's wait, and what it takes on each core there. */
  int cluster, block, entries;
  word started, first_look, next_look;
  /* For mg_peek: its runs, once they are ready. */
  word runs;
  struct harvest harvest;
  word cost;
};

struct count {
  struct turn *turn;
  long change;
};

struct counts {
  struct count *items;
  long length, room;
};

/* Cursors within calls within cursors, up to that of the run's own input. */
struct level {
  struct cursor cursor;
  struct level *outer;
};

/* A thread's share of a job. Boxes have it as their handle. */
struct run {
  struct frame frame;
  /* Where the outbox is once it has outgrown the frame, and when it moved there. */
  struct chunk *overflow;
  word filled_at;
  /* The outbox's bytes that the monitor has handed on. */
  long handed;
  /* The bytes of the fields that its thread has made, and how many of them have been weighed. */
  long allocated, weighed;
  /* The innermost level, and one from which up to the top no outputs are left. */
  struct level top, *level, *emptied_level;
  struct job *job;
  struct station *station;
  const uint32_t *stages;
  /* The chunks of the open ports. A closed port points to `spare`, which has room for one record. */
  struct chunk **filling;
  char *spare;
  long open_ports, result_bytes;
  struct harvest harvest;
  struct counts gains, losses;
  /* Unless it is sliced: the chunks that it has yet to take, and the one in its join loop. */
  struct chunks input, returned;
  struct chunk *joining;
  struct table *table;
  /* Of a fold whose body has stations, or null. */
  char *stack;
  /* Of a circuit, while generated code may be using them. */
  struct stop *stops;
  /* The port whose records it takes back itself, or -1. */
  long feedback;
  long faults;
  /* Its input so far, and the cycles that this took. */
  long records;
  word began, cycles;

  /* For mg_peek. */
  word has_begun, has_shed, is_done, must_wait;

  /* The scheduler's. */
  struct piece *piece;
  bool is_collected, is_holding, is_asked, is_seized, is_helping;
  /* The call in which the monitor has seen it, the outbox as it was then, and the time. */
  word seen_call, seen_next, seen_at;
  /* The call that `piece->position` stands for, and the time until which it is not asked to shed again. */
  word placed_call, left_alone_until;
  /* The scheduler's progress when the run last found that it could not go on. */
  word stuck_since;
};

static __thread struct run *current_run;

/* pressure.c */
static void note_room(struct queue *);
/* lanes.c */
static void wake(struct lane *);
/* dispatch.c */
static void dispatch(void);
/* monitor.c */
static void watch(struct job *, word cycle);
/* folds.c */
static void grow_stack(struct run *);
/* runs.c */
static void lead(struct job *);
/* turns.c */
static void count_records(struct counts *, word depth, const struct layout *, const char *, long);
static bool waits_for_turn(const struct station *, const char *record);
/* main.c */
static void conclude(void);
static struct header *receive(long *size);
static bool offer(struct chunk *);

/* From now on no fold releases a state, since it may lack the record. */
static inline void note_fault(void) {
  if (!ending.keeps_going) mg_poke(&ending.has_failed, true);
}

static inline long least(long a, long b) { return a < b ? a : b; }
static inline long most(long a, long b) { return a > b ? a : b; }
static inline long divide_up(long a, long b) { return (a + b - 1) / b; }

static inline void init_link(struct link *link) { link->previous = link->next = link; }
static inline bool is_alone(const struct link *link) { return link->next == link; }

/* Before a list's head is its end. */
static inline void insert_before(struct link *place, struct link *link) {
  struct link *previous = place->previous;
  *link = (struct link){previous, place};
  previous->next = place->previous = link;
}

static inline void remove_link(struct link *link) {
  struct link *previous = link->previous, *next = link->next;
  previous->next = next;
  next->previous = previous;
  init_link(link);
}

/* Moves all members of a list to the end of another. */
static inline void move_links(struct link *to, struct link *from) {
  if (is_alone(from)) return;
  from->next->previous = to->previous;
  from->previous->next = to;
  to->previous->next = from->next;
  to->previous = from->previous;
  init_link(from);
}

static inline bool has(const char *record, const struct member *member) {
  return !member->bit || AT(const word, record, member->mask) & member->bit;
}

/* Records are whole words, and too short for memcpy to pay. Two loads are under way at a time, since
 * the pipeline waits if a value is used at once. */
static inline void copy_record(char *to, const char *from, word bytes) {
  const char *end = from + (bytes & -16);
  for (; from < end; from += 16, to += 16) {
    word first = AT(const word, from, 0), second = AT(const word, from, 8);
    AT(word, to, 0) = first, AT(word, to, 8) = second;
  }
  if (bytes & 8) AT(word, to, 0) = AT(const word, from, 0);
}

static inline void copy_stages(uint32_t *to, const uint32_t *from, word stars) {
  for (word star = 0; star < stars; star++) to[star] = from[star];
}

static inline struct station *station_of(word call) { return &snet_net.stations[call >> STEP_BITS]; }
static inline word call_of(const struct station *box) { return box->number << STEP_BITS | box->step; }
static inline bool has_state(const struct station *station) { return station->kind > BOX; }

/* Its high bits tell a record's replicas apart best. */
static inline uint32_t replica_hash(const struct station *station, const char *record) {
  uint32_t hash = 0;
  for (word split = 0; split < station->splits; split++)
    hash = (hash + AT(const uint32_t, record, station->layout->keys[split])) * ORIGIN_MULTIPLIER;
  return hash;
}

#endif
