/* The runtime's data structures, and the functions that its files share.
 * docs/internals/microgrid.md explains the design.
 *
 * Records wait in *chunks*, in the *lanes* of a station. The scheduler gives a range of a lane's
 * records to a *job*, which is a family of threads on one *cluster* of cores. One thread's share of
 * a job is a *run*, and the thread that starts and ends the job is its *leader*.
 *
 * A *section* is a function that runs alone at a core's exclusive place. The scheduler's data is
 * touched only in sections at core 0. These never wait for another place, and read single records
 * only to let some overtake. A word marked "polled" is shared without a section, through mg_peek
 * and mg_poke.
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
  /* A run of cheap records is sized to take between these two times. */
  SHORT_RUN_CYCLES = 30000,
  LONG_RUN_CYCLES = 200000,
  /* A run sheds its results when they reach this size, fields included. */
  RUN_BYTES = 64 << 10,
};

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define COLD __attribute__((cold, noinline))
#define AT(type, record, offset) (*(type *)((record) + (offset)))

/* The size of the chip and the settings of the program. They are set before the first job
 * starts. */
static struct {
  long cores, cluster_cores;
  /* The threads that may run records on one core, once all are in use. */
  long full_block;
  /* The threads in use on one core, and on the chip. They grow in warm_up, so only the scheduler
   * reads them. */
  long block, threads;
  /* The default limit on the bytes that wait in one queue. See `exceeds`. */
  long bound;
  /* The values of the network's parameters. Each is set before the first job that can read it. */
  word *parameters;
} chip;

static struct {
  /* Whether a fault drops only its record, and the program goes on. Set before the first job
   * starts. */
  bool keeps_going;
  /* Polled: a fault has occurred that ends the program. */
  word has_failed;
} fault_state;

/* A node of an intrusive circular list, or the list's head. A node that is in no list points to
 * itself. */
struct link {
  struct link *previous, *next;
};
#define OWNER(link, type, member) ((type *)((char *)(link) - offsetof(type, member)))

/* What the items of a chunk are. OUTPUTS are the outbox entries of one box call. The last two kinds
 * go only to reorder buffers, and their items are `struct count_delta`. */
enum item_kind { RECORDS, OUTPUTS, NEW_SEQS, COUNT_DELTAS };

/* An array of items of one kind, for one station and stage. */
struct chunk {
  struct chunk *next;
  struct station *station;
  char *items;
  /* For OUTPUTS: the input record of the call that emitted them. */
  char *parent;
  /* The memory that the chunk holds, fields included. */
  long bytes;
  /* The number of items, how many of them jobs have taken, the capacity, and the size of an
   * item. */
  int count, taken, room, step;
  /* A reference count: one for its lane or piece, and one for each job that works on it. */
  int users;
  /* The number of the port that it came through. */
  int cursor;
  uint8_t item_kind, overtakes, bucket;
  /* The stage number in each star around the station. */
  uint32_t stages[];
};

struct chunks {
  struct chunk *first, *last;
};

struct load {
  long records, bytes;
};

/* A limit on concurrent calls. A station with state has a cap of one job. */
struct cap {
  long limit, used;
  struct link waiting_lanes;
};

/* The scheduler's state for one station. */
struct queue {
  /* The function of its segment, or of the station alone if a limit on calls has cut the segment
   * up. */
  segment_function *run;
  struct station *head;
  /* The ports by which records leave the code of `run`. */
  const struct port_plan *const *exits;
  long exit_count;
  struct cap *cap;
  /* Whether one thread may run the loop that begins here. */
  bool may_claim_loop;

  /* The root of a splay tree, ordered by the lanes' keys. */
  struct lane *lanes;
  /* The input that waits in all lanes, and the results that a reorder buffer holds back. */
  struct load waiting, held;
  long pieces, bound;
  /* The size of a record with its fields, in the last input that a station with state has taken. */
  long record_bytes;
  /* The lanes that wait for room here, and this queue's node in `full_queues`. */
  struct link blocked_lanes, among_full;
  /* When the bound is next raised for those lanes, and the interval, which doubles each time. */
  word raise_at, raise_interval;
  /* The cycle since which its lanes have been waiting for other jobs to end, or zero. */
  word waits_since;
  /* The measured cycles for one item of RECORDS and of OUTPUTS, or zero if they are unknown. */
  word costs[2];
};

/* A station's input at one stage, and the work that has begun on it. */
struct lane {
  /* Its node in the list of lanes that are ready, or that wait for a cap, for room or for other
   * jobs. */
  struct link link;
  struct station *station;
  struct lane *lower, *higher;
  /* `returned` holds the records that a state loop has fed back. They may overtake `input`. */
  struct chunks input, returned;
  long records;
  /* All pieces in stream order, and those of them that are pending. */
  struct link order, pending;
  struct load pending_load, finished_load;
  long calls;
  /* One thread is running the circuit that begins here. */
  bool is_claimed;
  /* The cycle in which finished results were last checked for overtaking. */
  word overtaken_at;
  /* Its stages, and its bucket if the station has some. */
  uint32_t key[];
};

enum progress { PENDING, RUNNING, FINISHED };

/* A contiguous part of a lane's stream: input that was shed and is PENDING, the work of a RUNNING
 * job or run, or FINISHED results that wait for earlier pieces. */
struct piece {
  struct link link, among_pending;
  struct lane *lane;
  enum progress progress;
  /* The replica and branch that all its results will come from, encoded like a record's origin.
   * Zero if they are unknown. */
  uint32_t position;
  struct chunk *input;
  struct chunks results;
};

/* How a job's input is divided among its runs.
 *
 * SLICED: the station has no state, and each run has a slice of a chunk.
 * WHOLE: the station has state, and a single run takes all the job's chunks.
 * PARTITIONED: each run takes the records of one partition of the state.
 * CIRCUIT: a single run takes the chunks round a whole feedback loop. See circuits.c.
 */
enum form { SLICED, WHOLE, PARTITIONED, CIRCUIT };

/* The chunks that runs have produced. *Notices* carry count deltas to reorder buffers, and are
 * delivered at once, without waiting for earlier pieces. */
struct produced {
  struct chunks results, notices;
};

struct job {
  /* Its node in the monitor's timing wheel. */
  struct link link;
  struct station *station;
  struct lane *lane;
  /* Only a sliced job has a piece. The results of other jobs are delivered at once. */
  struct piece *piece;
  enum form form;
  /* A sliced job's input spans `chunk_count` chunks, without the first `skip` items. Each of its
   * runs has at most `grain` items. */
  struct chunks input, returned;
  int skip, chunk_count, records, grain, run_count;
  uint8_t item_kind;
  /* Whether it also runs the body of its state loop. */
  bool has_body;
  /* How many of its family's first threads get no run, because they are on the scheduler's core. */
  int unused_threads;
  /* Whether it calls boxes, so that the monitor has to check its runs. */
  bool may_be_slow;
  /* Whether the scheduler accounts for each of its runs separately. See completion.c. */
  bool tracks_runs;
  /* Whether its leader has finished, so that the monitor must no longer read the runs. */
  bool is_closed;
  /* The number of runs that the scheduler has not yet collected, and of those that still hold a cap
   * or a claim. */
  int running, holding;
  /* Its cluster, or -1 if a waiting producer runs it, and the threads and family entries that it
   * takes on each core there. */
  int cluster, block, entries;
  word started, first_check, next_check;
  /* Polled: the address of its runs once they are initialised, or zero. */
  word runs;
  struct produced produced;
  /* The measured cycles for one item, or zero. */
  word cost;
};

/* A change to the number of live descendants of a sequence entry. See deterministic.c. */
struct count_delta {
  struct seq_entry *seq;
  long change;
};

struct count_deltas {
  struct count_delta *items;
  long length, room;
};

/* A stack of cursors. The outermost, `top`, is over the run's own input. Each further one is over
 * the outputs of a box call that the run is taking through the rest of its segment. */
struct level {
  struct cursor cursor;
  struct level *outer;
};

/* One thread's share of a job. Its address is the handle that boxes are called with. */
struct run {
  struct frame frame;
  /* The chunk that holds the outbox once that has outgrown the frame, and the cycle in which it
   * moved there. */
  struct chunk *overflow;
  word filled_at;
  /* The bytes at the start of the outbox that have already been shed. */
  long shed_bytes;
  /* The bytes of the fields that the run has allocated, and how many of them count towards a
   * chunk's size already. */
  long allocated, accounted;
  /* `level` is the innermost level. `emptied_level` and the levels around it have nothing left to
   * shed. */
  struct level top, *level, *emptied_level;
  struct job *job;
  struct station *station;
  const uint32_t *stages;
  /* The chunk that each open port writes to. A closed port points to `spare`, which has room for
   * one record. */
  struct chunk **filling;
  char *spare;
  long open_ports, result_bytes;
  struct produced produced;
  /* The records that the run has produced and consumed in deterministic combinators. */
  struct count_deltas gains, losses;
  /* For a job that is not sliced: the chunks that the run has yet to take, and the one in its join
   * loop. */
  struct chunks input, returned;
  struct chunk *joining;
  struct table *table;
  /* The stack of a fold whose body has stations, or null. */
  char *stack;
  /* The stops of a circuit while generated code may be reading them, or null. */
  struct stop *stops;
  /* The feedback port whose records the run takes back itself, or -1. */
  long feedback;
  long faults;
  /* The number of items that it has taken, when it began, and how long it took. */
  long records;
  word began, cycles;

  /* These flags are polled. */
  word has_begun, has_shed, is_done, must_wait;

  /* The remaining members belong to the scheduler, and are valid once the job tracks its runs. */
  struct piece *piece;
  bool is_collected, is_holding, is_asked, is_preempted, is_helping;
  /* The call in which the monitor last saw the run, the end of the outbox at that moment, and the
   * cycle. */
  word seen_call, seen_next, seen_at;
  /* The call that `piece->position` describes, and the cycle until which the run is not asked to
   * shed again. */
  word placed_call, left_alone_until;
  /* The value of `scheduler.progress` when the run last found that it could not go on. */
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
static void schedule_check(struct job *, word cycle);
/* folds.c */
static void grow_stack(struct run *);
/* runs.c */
static void lead_job(struct job *);
/* deterministic.c */
static void count_records(struct count_deltas *, word depth, const struct layout *, const char *,
                          long);
static bool waits_in_reorder_buffer(const struct station *, const char *record);
/* main.c */
static void end_program(void);
static struct header *receive(long *size);
static bool offer_input(struct chunk *);

/* After a fault no fold releases its states, since they may lack the faulty record. */
static inline void note_fault(void) {
  if (!fault_state.keeps_going) mg_poke(&fault_state.has_failed, true);
}

static inline long min(long a, long b) { return a < b ? a : b; }
static inline long max(long a, long b) { return a > b ? a : b; }
static inline long divide_up(long a, long b) { return (a + b - 1) / b; }

static inline void init_link(struct link *link) { link->previous = link->next = link; }
static inline bool is_empty(const struct link *head) { return head->next == head; }
static inline bool is_linked(const struct link *link) { return link->next != link; }

/* Inserting before a list's head appends to the list. */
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
  if (is_empty(from)) return;
  from->next->previous = to->previous;
  from->previous->next = to;
  to->previous->next = from->next;
  to->previous = from->previous;
  init_link(from);
}

static inline bool has_label(const char *record, const struct member *member) {
  return !member->bit || AT(const word, record, member->mask) & member->bit;
}

/* Records are whole words, and too short for memcpy to pay. The loop issues two loads before it
 * stores, because the pipeline stalls if a loaded value is used at once. */
static inline void copy_record(char *to, const char *from, word bytes) {
  const char *end = from + (bytes & -16);
  for (; from < end; from += 16, to += 16) {
    word first = AT(const word, from, 0), second = AT(const word, from, 8);
    AT(word, to, 0) = first;
    AT(word, to, 8) = second;
  }
  if (bytes & 8) AT(word, to, 0) = AT(const word, from, 0);
}

static inline void copy_stages(uint32_t *to, const uint32_t *from, word stars) {
  for (word star = 0; star < stars; star++) to[star] = from[star];
}

static inline struct station *station_of(word call) {
  return &snet_net.stations[call >> STEP_BITS];
}
static inline word call_of(const struct station *box) {
  return box->number << STEP_BITS | box->step;
}
static inline bool has_state(const struct station *station) { return station->kind > BOX; }

/* A multiplicative hash of a record's split values. Use its high bits. */
static inline uint32_t replica_hash(const struct station *station, const char *record) {
  uint32_t hash = 0;
  for (word split = 0; split < station->splits; split++)
    hash = (hash + AT(const uint32_t, record, station->layout->keys[split])) * ORIGIN_MULTIPLIER;
  return hash;
}

#endif
