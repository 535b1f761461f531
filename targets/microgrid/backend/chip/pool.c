/* The seats for walkers, and the gates that wait for one.
 *
 * A core has a seat on each of several levels, and the lowest free one is taken first, which
 * spreads the walkers. Level 0 has only the core that is not shared, if there is one.
 *
 * A core's seats never outnumber its free table entries, so an allocation waits at most for
 * a walker that has given up its seat and is about to end.
 */
#include "runtime.h"

static struct {
  /* For each level, the seats that were given back, and how many were never taken. */
  struct level {
    uint16_t *cores;
    int32_t returned, fresh;
  } *levels;
  long seated;
  struct gate *first, *last;
} pool;

enum { LEVEL_SHIFT = 16 };

static inline long pool_place(void) { return 0; }

static void open_pool(void) {
  long solo = chip.first_sharing - chip.first_walking, cores = chip.cores - chip.first_sharing;
  uint16_t *seats = SNetMemAlloc(chip.walkers * sizeof *seats);
  pool.levels = SNetMemAlloc((1 + chip.walkers_per_core) * sizeof *pool.levels);
  pool.levels[0] = (struct level){seats, solo, 0};
  seats[0] = chip.first_walking;
  for (long level = 0; level < chip.walkers_per_core; level++)
    pool.levels[1 + level] = (struct level){seats + solo + level * cores, 0, cores};
}

static inline void queue_gate(struct gate *gate) {
  gate->next_waiting = NULL;
  *(pool.first ? &pool.last->next_waiting : &pool.first) = gate;
  pool.last = gate;
}

static void walker(long index);

/* Starts a walker for the gate, or else lets the gate wait for one. */
MG_SECTION(take_seat, address, unused) {
  struct gate *gate = (struct gate *)address;
  if (pool.seated == chip.walkers) {
    if (!gate->waiting++) queue_gate(gate);
    return 0;
  }
  pool.seated++;
  struct level *level = pool.levels;
  while (!(level->returned | level->fresh)) level++;
  long core = level->returned ? level->cores[--level->returned] : chip.cores - level->fresh--;
  mg_family family = mg_allocate(MG_CORE(core), MG_SUSPEND);
  mg_put_global(family, 0, gate);
  mg_put_global(family, 1, (level - pool.levels) << LEVEL_SHIFT | core);
  mg_detach(mg_create(family, walker));
  return 0;
}

/* Gives the gate that has waited longest, or else takes the seat back. */
MG_SECTION(leave_seat, seat, unused) {
  struct gate *gate = pool.first;
  if (gate) {
    pool.first = gate->next_waiting;
    if (--gate->waiting) queue_gate(gate);
    return (long)gate;
  }
  struct level *level = &pool.levels[seat >> LEVEL_SHIFT];
  level->cores[level->returned++] = (uint16_t)seat;
  pool.seated--;
  return 0;
}

MG_SECTION(count_walkers, unused, unused_too) { return pool.seated; }

static bool pool_is_idle(void) { return !mg_exclusive(pool_place(), count_walkers, 0, 0); }

static void walker(long index) {
  (void)index;
  long gate = mg_global(0), seat = mg_global(1);
  do serve((struct gate *)gate);
  while ((gate = mg_exclusive(pool_place(), leave_seat, seat, 0)));
}

static void invite(struct gate *gate, long walkers) {
  while (walkers--) mg_exclusive_detached(pool_place(), take_seat, (long)gate, 0);
}
