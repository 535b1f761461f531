/* What each kind of station does with a job. */
#include "runtime.h"

void snet_rt_fault(struct run *run, const char *record, word code) {
  say(SAY_FAULT, run->station, code, snet_net.common, record, 1);
  release_record(snet_net.common, record);
  run->faults++;
}

/* The box may have freed the fields that it was given. */
__attribute__((used)) static void wrong_variant(struct run *run, int variant) {
  const struct station *station = run->station;
  for (word n = 0; n < station->member_count; n++)
    AT(word, run->frame.current, station->members[n].offset) = 0;
  say(SAY_VARIANT, station, variant, station->layout, run->frame.current, 1);
}

_Static_assert(offsetof(struct run, emitted) == 184, "C4SNetOut counts there");

/* Variadic integers and pointers travel like named ones, so the emit function takes over as it is. */
__asm__(".pushsection .text.C4SNetOut, \"ax\"\n"
        ".balign 64\n"
        ".globl C4SNetOut\n"
        ".type C4SNetOut, @function\n"
        "C4SNetOut:\n"
        "  lwu t0, 8(a0)\n"
        "  ld t1, 0(a0)\n"
        "  ld t3, 184(a0)\n"
        "  addiw t2, a1, -1\n"
        "  bgeu t2, t0, 1f\n"
        "  addi t3, t3, 1\n"
        "  sd t3, 184(a0)\n"
        "  slli t2, t2, 3\n"
        "  add t1, t1, t2\n"
        "  ld t1, 0(t1)\n"
        "  jr t1\n"
        "1:tail wrong_variant\n"
        ".size C4SNetOut, . - C4SNetOut\n"
        ".popsection");

static void write_trigger(char *record, const struct station *station, word number) {
  const struct member *trigger = &station->members[number];
  memset(record, 0, station->layout->stride);
  AT(word, record, trigger->mask) |= trigger->bit;
}

/* The triggers are in the same replica and turn as the record that they go ahead of. */
static void enter_once(struct run *run, const uint32_t *stages, char *record) {
  const struct station *station = run->station;
  const struct layout *layout = station->layout;
  KEY(key, station, stages, record);
  word *started = look_up(&run->gate->table, key, 1);
  for (; *started < station->member_count; ++*started) {
    word words[layout->stride / sizeof(word)];
    char *trigger = (char *)words;
    write_trigger(trigger, station, *started);
    for (word n = 0; n < station->splits; n++) AT(uint32_t, trigger, layout->keys[n]) = key.words[n];
    for (word n = 0; n < station->turn_in; n++)
      AT(word, trigger, layout->turns[n]) = AT(word, record, layout->turns[n]);
    run_records(run, stages, trigger, 1);
  }
  run_records(run, stages, record, 1);
}

static void take(struct run *run, const struct packet *packet, char *records, long count) {
  const struct station *station = run->station;
  if (station->kind == STAMP) return stamp(run, packet->stages, records, count);
  if (station->kind != COLLECT)
    count_records(&run->losses, station->turn_in, station->layout, records, count);
  if (station->kind <= BOX) return run_records(run, packet->stages, records, count);
  if (station->kind == OBSERVE) {
    say(SAY_RECORDS, station, 0, station->layout, records, count);
    return run_records(run, packet->stages, records, count);
  }
  for (char *record = records; count--; record += packet->stride) {
    switch (station->kind) {
    case CELL:
    case ZIP:
    case LADDER: synchronise(run, packet->stages, record); break;
    case ONCE: enter_once(run, packet->stages, record); break;
    case COLLECT: collect(run, packet, record); break;
    }
  }
}

/* The port is slow to open, so all of a job's records go in one message. */
static void write_output(const struct job *job) {
  const struct packet *packet = job->packet;
  const struct station *station = packet->station;
  word stride = packet->stride;
  char *all = SNetMemAlloc(job->count * stride), *end = all + job->count * stride, *to = all;
  for (long skip = job->skip;; skip = 0, packet = packet->next) {
    long bytes = least((packet->count - skip) * stride, end - to);
    copy_record(to, packet->records + skip * stride, bytes);
    if ((to += bytes) == end) break;
  }
  say(SAY_RECORDS, station, 0, station->layout, all, job->count);
  for (char *record = all; record < end; record += stride) release_record(station->layout, record);
  free(all);
}

static void work(struct gate *gate, struct job *job, struct packets *results) {
  const struct packet *packet = job->packet;
  const struct station *station = packet->station;
  mg_mark(station->number, job->count);
  if (station->kind == OUTPUT) {
    write_output(job);
    return mg_mark(MARK_ENDED, 0);
  }
  struct port ports[station->way_count + 1];
  struct packet *filling[station->way_count + 1];
  word spare[station->widest / sizeof(word) + 1];
  uint32_t stages[station->stars + 1];
  struct run run = {.frame = {station->emitters, station->variants, .ports = ports},
                    station, gate, job, stages, filling, (char *)spare};
  for (word index = 0; index < station->way_count; index++) close_port(&run, index);
  for (word star = 0; star < station->stars; star++) stages[star] = 0;

  for (long skip = job->skip, left = job->count;; skip = 0, packet = packet->next) {
    long count = packet->count - skip < left ? packet->count - skip : left;
    take(&run, packet, packet->records + skip * packet->stride, count);
    if (!(left -= count)) break;
  }
  seal(&run);
  settle_counts(&run);
  *results = run.sealed;
  mg_mark(MARK_ENDED, run.emitted);
}
