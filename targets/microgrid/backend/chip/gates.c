/* Gates: many walkers take jobs from one, and their results leave in the order of the jobs.
 *
 * Order. Results are delivered by one walker at a time: by the oldest job's own, if it is `direct`,
 * or else by whoever has set `releasing`. Each offer is complete before the next begins.
 *
 * Progress. Every section ends by inviting walkers for the input that is left, so a gate with input
 * always has a walker that is active or on its way. A producer that is held back does the consumer's
 * jobs itself, and waits only while that gate has active walkers. These are at a later station, or
 * in an older job at the same one, so the last walker of any chain of waits can go on.
 */
#include "runtime.h"

enum {
  /* A job should take long enough to pay for its sections. */
  JOB_CYCLES = 8000,
  MAX_BOX_GRAIN = 16,
  MAX_GRAIN = 64,
  /* Each new walker invites two more, so their number doubles. */
  MAX_INVITATIONS = 2,
  /* After so many jobs a walker queues at the pool again, so an endless loop starves nothing. */
  JOBS_PER_TURN = 64,
  FIRST_PAUSE = 256,
  LAST_PAUSE = 16384,
  CROWDED = 4,
};

static inline long gate_place(const struct gate *gate) { return place_of(gate, GATE_BYTES); }

MG_INLINE long invitations(struct gate *gate) {
  if (!gate->input.records || gate->held > chip.backlog) return 0;
  long wanted = (gate->input.records + gate->grain - 1) / gate->grain - gate->invited;
  long room = gate->limit - gate->active - gate->invited;
  if (wanted > room) wanted = room;
  if (wanted > MAX_INVITATIONS) wanted = MAX_INVITATIONS;
  if (wanted < 0) wanted = 0;
  gate->invited += wanted;
  return wanted;
}

/* Gives the number of walkers to invite, plus CROWDED if the producer should hold back. */
MG_SECTION(offer_to_gate, address, list) {
  struct gate *gate = (struct gate *)address;
  const struct packets *packets = (const struct packets *)list;
  if (!gate->limit) {
    const struct station *station = packets->first->station;
    word allowed = chip.limits[station->number];
    long most = allowed && allowed < (word)chip.walkers ? (long)allowed : chip.walkers;
    gate->limit = station->limit ? least(station->limit, most) : most;
    gate->grain = station->kind == BOX ? 1 : MAX_GRAIN;
  }
  append(&gate->input, *packets);
  return invitations(gate) + (gate->input.records > chip.backlog ? CROWDED : 0);
}

/* What a walker brings to a gate and takes from it. */
struct visit {
  /* The job that it has worked on, the results that are new, and its grain once it is done. */
  struct job *job;
  struct packets results;
  uint32_t grain;
  bool invited, active, releasing, crowded, claimed;
  /* If it wants another job, the room for it. */
  struct job *blank;
  /* It takes none here, because its own results need a walker. */
  bool moving_on;
  struct packet *released;
  struct job *retired;
};

MG_INLINE void release(struct gate *gate, struct visit *visit) {
  struct packets released = {0};
  for (struct job *job; (job = gate->oldest);) {
    if (job->results.first) {
      append(&released, job->results);
      job->results = (struct packets){0};
    }
    if (!job->done) break;
    gate->oldest = job->next;
    job->next = visit->retired;
    visit->retired = job;
  }
  gate->held -= released.records;
  visit->released = released.first;
  gate->releasing = visit->releasing = released.first;
}

MG_INLINE void claim(struct gate *gate, struct job *job) {
  struct packet *packet = gate->input.first;
  const struct station *station = packet->station;
  uint32_t taken = gate->taken, count = 0, owned = 0;
  job->packet = packet;
  job->skip = taken;
  while (packet && packet->station == station && count < gate->grain) {
    uint32_t left = packet->count - taken, room = gate->grain - count;
    if (left > room) {
      taken += room, count += room;
    } else {
      taken = 0, count += left, owned++;
      packet = packet->next;
    }
  }
  gate->input.first = packet;
  gate->input.records -= count;
  gate->taken = taken;
  job->count = count;
  job->owned = owned;
  job->direct = !gate->oldest && !gate->releasing;
  job->eager = gate->grain == 1 && station->kind == BOX;
  *(gate->oldest ? &gate->newest->next : &gate->oldest) = job;
  gate->newest = job;
}

/* Gives the number of walkers to invite. */
MG_SECTION(visit_gate, address, request) {
  struct gate *gate = (struct gate *)address;
  struct visit *visit = (struct visit *)request;
  struct job *job = visit->job;
  gate->invited -= visit->invited;
  if (job) {
    append(&job->results, visit->results);
    gate->held += visit->results.records;
    if (visit->grain) job->done = true, gate->grain = visit->grain;
  }
  if (visit->releasing || (job && !gate->releasing)) release(gate, visit);
  if (job && !visit->grain) {
    job->direct = job == gate->oldest && !gate->releasing;
    visit->crowded = !job->direct && gate->held > chip.backlog;
  } else if (!visit->releasing) {
    gate->active -= visit->active;
    if (visit->blank && !visit->moving_on && gate->input.records && gate->held <= chip.backlog &&
        gate->active < gate->limit) {
      claim(gate, visit->blank);
      gate->active++;
      visit->claimed = true;
    }
    visit->crowded = gate->input.records > chip.backlog;
  }
  return invitations(gate);
}

static void free_jobs(struct job *job) {
  while (job) {
    struct job *next = job->next;
    struct packet *packet = job->packet;
    for (long owned = job->owned; owned--;) {
      struct packet *spent = packet;
      packet = spent->next;
      free(spent);
    }
    free(job);
    job = next;
  }
}

/* Visits a gate until the walker has nothing more to deliver for it. */
static void call_at(struct gate *gate, struct visit *visit, struct gate **kept) {
  do {
    /* Slow calls could keep every seat for a long time, and leave none for what follows them. */
    visit->moving_on = visit->grain == 1 && kept && *kept;
    invite(gate, mg_exclusive(gate_place(gate), visit_gate, (long)gate, (long)visit));
    free_jobs(visit->retired);
    deliver(visit->released, kept);
    visit->results = (struct packets){0};
    visit->released = NULL, visit->retired = NULL, visit->invited = false;
    if (visit->grain) visit->job = NULL;
  } while (visit->releasing);
}

static struct job *blank_job(void) {
  struct job *job = SNetMemAlloc(sizeof *job);
  *job = (struct job){0};
  return job;
}

/* Does the job that the visit has claimed, and leaves the next visit ready. */
static void do_job(struct gate *gate, struct visit *visit, struct gate **kept) {
  struct job *job = visit->blank;
  *visit = (struct visit){.job = job, .active = true, .grain = MAX_GRAIN};
  word start = mg_cycles(), kind = job->packet->station->kind;
  work(gate, job, &visit->results);
  if (kind == BOX || kind == QUEUE) {
    word grain = JOB_CYCLES * job->count / (mg_cycles() - start);
    word most = kind == BOX ? MAX_BOX_GRAIN : MAX_GRAIN;
    visit->grain = grain < 1 ? 1 : grain > most ? most : grain;
  }
  if (job->direct) {
    deliver(visit->results.first, kept);
    visit->results = (struct packets){0};
  }
}

static void give_away(struct gate **kept) {
  if (kept && *kept) invite(*kept, 1), *kept = NULL;
}

static long pause_for(long cycles) {
  mg_mark(MARK_HELD_BACK, cycles);
  mg_idle(cycles);
  return cycles < LAST_PAUSE ? 2 * cycles : cycles;
}

static void relieve(struct gate *gate) {
  struct visit visit;
  long pause = FIRST_PAUSE;
  do {
    visit = (struct visit){.blank = blank_job()};
    call_at(gate, &visit, NULL);
    if (visit.claimed) {
      do_job(gate, &visit, NULL);
      call_at(gate, &visit, NULL);
    } else {
      free(visit.blank);
      if (visit.crowded) pause = pause_for(pause);
    }
  } while (visit.crowded);
}

/* Offers each packet to its gate. One invitation may be left in `kept`, for the caller to follow. */
static void deliver(struct packet *list, struct gate **kept) {
  while (list) {
    struct gate *gate = list->gate;
    struct packets packets = {list, list, list->count};
    bool may_wait = list->may_wait;
    while ((list = packets.last->next) && list->gate == gate) {
      packets.last = list;
      packets.records += list->count;
    }
    packets.last->next = NULL;
    long answer = mg_exclusive(gate_place(gate), offer_to_gate, (long)gate, (long)&packets);
    long walkers = answer % CROWDED;
    if (walkers && kept && !*kept) *kept = gate, walkers--;
    invite(gate, walkers);
    if (answer >= CROWDED && may_wait) give_away(kept), relieve(gate);
  }
}

/* Hands on the results of a job that is still under way. */
static void publish(struct run *run) {
  struct visit visit = {.job = run->job, .results = run->sealed};
  run->sealed = (struct packets){0};
  if (run->job->direct) return deliver(visit.results.first, NULL);
  call_at(run->gate, &visit, NULL);
  for (long pause = FIRST_PAUSE; visit.crowded; call_at(run->gate, &visit, NULL))
    pause = pause_for(pause);
}

/* Follows an invitation. When the gate runs dry, the walker goes on with one of its own results. */
static void serve(struct gate *gate) {
  struct gate *kept = NULL;
  struct visit visit = {.invited = true, .blank = blank_job()};
  for (long jobs = JOBS_PER_TURN;;) {
    call_at(gate, &visit, &kept);
    if (visit.claimed) {
      give_away(&kept);
      do_job(gate, &visit, &kept);
      if (--jobs) visit.blank = blank_job();
    } else if (kept && jobs) {
      gate = kept, kept = NULL;
      visit = (struct visit){.invited = true, .blank = visit.blank};
    } else {
      give_away(&kept);
      return free(visit.blank);
    }
  }
}
