/* The threads of a job. Its leader divides the input, runs a family over it, and gathers the
 * results. */
#include "runtime.h"

enum { SMALL_OUTPUT_RECORDS = 64 };

void snet_rt_fault(struct run *run, const char *record, word code) {
  send_message(MSG_FAULT, run->station, code, snet_net.common, record, 1);
  release_record(snet_net.common, record);
  run->faults++;
}

static inline void reset_outbox(struct run *run) {
  run->overflow = NULL;
  run->shed_bytes = 0;
  run->frame.outbox_end = (char *)(run->frame.outbox + OUTBOX_WORDS);
}

static void run_slice(struct run *run) {
  const struct cursor *cursor = &run->top.cursor;
  const struct station *station = run->station;
  if (cursor->parent) count_outputs(&run->losses, station, cursor->parent, run->records);
  else
    count_records(&run->losses, station->seq_depth_in, station->layout, cursor->next, run->records);
  station->queue->run(&run->frame, &run->top.cursor);
}

/* Merges small chunks of output into one, because each message to the host waits for the
 * scheduler's core. */
static struct chunks coalesced(struct chunks small, long records) {
  struct chunk *all = chunk_like(small.first, records);
  for (struct chunk *chunk; (chunk = take_first(&small)); free(chunk))
    add_items(all, chunk->items, chunk->count);
  return (struct chunks){all, all};
}

static void run_whole(struct run *run, long index) {
  struct job *job = run->job;
  const struct station *station = run->station;
  uint32_t stages[station->stars + 1];
  for (word star = 0; star < station->stars; star++) stages[star] = 0;
  run->stages = stages;
  run->top.cursor = (struct cursor){0};
  run->input = job->input;
  run->returned = job->returned;
  run->records = 0;
  if (job->form == PARTITIONED) {
    run->input = select_partition(job->input, index);
    run->returned = select_partition(job->returned, index);
  }
  if (station->kind == OUTPUT && job->input.first->next &&
      job->input.first->count < SMALL_OUTPUT_RECORDS)
    run->input = coalesced(job->input, job->records);
  if (job->has_body) run->feedback = station->feedback;
  run->stack = NULL;
  if (job->form == CIRCUIT) run_circuit(run);
  else run_state(run);
  if (run->stack) free(run->stack);
  close_ports(run);
  append(&run->produced.results, run->returned);
}

static void execute_run(struct run *run, long index) {
  struct job *job = run->job;
  const struct station *station = run->station = job->station;
  struct port ports[station->port_count + 1];
  struct chunk *filling[station->port_count + 1];
  word spare[station->widest / sizeof(word) + 1];
  run->frame.ports = ports;
  run->filling = filling;
  run->spare = (char *)spare;
  run->frame.parameters = chip.parameters;
  for (word cursor = 0; cursor < station->port_count; cursor++) reset_port(run, cursor);
  reset_outbox(run);
  run->allocated = run->accounted = run->open_ports = run->result_bytes = run->faults = 0;
  run->level = run->emptied_level = &run->top;
  run->top.outer = NULL;
  run->produced.results.first = run->produced.notices.first = run->input.first =
      run->returned.first = NULL;
  run->gains = run->losses = (struct count_deltas){0};
  run->joining = NULL;
  run->stops = NULL;
  run->feedback = -1;
  run->has_shed = false;

  struct run *outer = current_run;
  current_run = run;
  mg_mark(MARK_RUN, job->item_kind == OUTPUTS ? run->top.cursor.call >> STEP_BITS << 1 | 1
                                              : station->number << 1);
  run->began = mg_cycles();
  mg_poke(&run->has_begun, true);
  if (job->form == SLICED) {
    run_slice(run);
    close_ports(run);
  } else {
    run_whole(run, index);
  }
  settle_counts(run);
  run->cycles = mg_cycles() - run->began;
  mg_mark(MARK_END, run->records);
  current_run = outer;
  if (job->run_count > 1) {
    mg_fence();
    mg_poke(&run->is_done, true);
  }
}

static void run_thread(long index) {
  struct run *runs = (struct run *)mg_global(0);
  if ((word)index < (word)mg_global(1)) execute_run(runs + index, index);
}

/* Gives each run the slice that the scheduler has counted for it. */
static void slice(struct job *job, struct run *run) {
  struct chunk *chunk = job->input.first;
  for (long at = job->skip, left = job->records;; run++) {
    long count = min(min(job->grain, left), chunk->count - at);
    word call = chunk->parent ? call_of(chunk->station) : 0;
    run->top.cursor =
        (struct cursor){item_of(chunk, at), item_of(chunk, at + count), chunk->parent, call};
    run->stages = chunk->stages;
    run->records = count;
    if (!(left -= count)) return;
    if ((at += count) == chunk->count) {
      chunk = chunk->next;
      at = 0;
    }
  }
}

/* Executes the runs in a family of threads. Without room for one, the leader executes them one
 * after another. */
static void run_family(struct job *job, struct run *runs) {
  long cores = job->form == PARTITIONED ? min(chip.cores, PARTITION_CORES) : chip.cluster_cores;
  mg_family family = mg_allocate(MG_PLACE(mg_core() & -cores, cores), MG_PLAIN | MG_NORMAL);
  if (!family) {
    for (long n = 0; n < job->run_count; n++) execute_run(&runs[n], n);
    return;
  }
  mg_set_start(family, -job->unused_threads);
  mg_set_limit(family, job->unused_threads ? job->unused_threads * (cores - 1) : job->run_count);
  mg_set_block(family, chip.full_block);
  mg_put_global(family, 0, runs);
  mg_put_global(family, 1, job->run_count);
  mg_join(mg_create(family, run_thread));
}

/* Adds a run's results to the job's. A small chunk is merged into the last one from the same
 * port. */
static void gather(struct job *job, struct run *run, struct chunk **last_of_port) {
  append(&job->produced.notices, run->produced.notices);
  for (struct chunk *chunk; (chunk = take_first(&run->produced.results));) {
    struct chunk *last = last_of_port[chunk->cursor];
    if (last && chunk->count < MIN_PORT_RECORDS && last->count + chunk->count <= last->room &&
        !chunk->taken && !chunk->station->has_buckets &&
        !compare_keys(last->stages, chunk->stages, chunk->station->stars)) {
      add_items(last, chunk->items, chunk->count);
      last->bytes += chunk->bytes - sizeof *chunk - chunk->room * chunk->step;
      free(chunk);
    } else {
      append_one(&job->produced.results, last_of_port[chunk->cursor] = chunk);
    }
  }
}

static void gather_all(struct job *job, struct run *runs) {
  job->produced = runs->produced;
  if (job->run_count == 1) return;
  struct chunk *last_of_port[job->station->port_count + 1];
  for (word cursor = 0; cursor < job->station->port_count; cursor++) last_of_port[cursor] = NULL;
  job->produced.results.first = job->produced.notices.first = NULL;
  for (long n = 0; n < job->run_count; n++) gather(job, &runs[n], last_of_port);
}

static void free_chunks(struct chunks chunks) {
  for (struct chunk *chunk; (chunk = take_first(&chunks));) free(chunk);
}

static void lead_job(struct job *job) {
  long count = job->run_count;
  struct run runs[count];
  for (struct run *run = runs; run < runs + count; run++) {
    run->job = job;
    mg_poke(&run->frame.request, 0);
    mg_poke(&run->frame.call, 0);
    mg_poke(&run->is_done, false);
    mg_poke(&run->must_wait, false);
    mg_poke(&run->has_begun, false);
  }
  if (job->form == SLICED) slice(job, runs);
  mg_poke(&job->runs, (word)runs);
  if (count == 1) execute_run(runs, 0);
  else run_family(job, runs);
  if (job->form == PARTITIONED) {
    free_chunks(job->input);
    free_chunks(job->returned);
  }

  word cycles = 0, records = 0, has_shed = false;
  for (struct run *run = runs; run < runs + count; run++) {
    cycles += run->cycles;
    records += run->records;
    has_shed |= run->has_shed;
  }
  /* A station with state is judged by the time for which its job has it. */
  if (job->form == PARTITIONED) cycles /= count;
  job->cost = records ? cycles / records + 1 : 0;

  mg_poke(&queued_leader.job, (word)job);
  /* The monitor reads a job's runs only from `first_check` on. Well before that, clearing `runs` is
   * enough to keep it away from this stack frame. */
  if (has_shed || mg_cycles() + TICK_CYCLES / 2 >= job->first_check) {
    if (mg_exclusive(SCHEDULER_CORE, close_job, (long)job, 0)) return;
  } else {
    mg_poke(&job->runs, 0);
  }
  gather_all(job, runs);
  mg_exclusive_detached(SCHEDULER_CORE, finish_job, (long)job, 0);
}
