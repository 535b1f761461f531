/* The free memory that thread slots share, in batches of blocks of one class.
 *
 * Each core has a *depot* at its exclusive place. A thread leaves batches at its own, and looks there
 * first. A depot that has plenty *offers* them, and fresh memory is used only while none does, so the heap
 * does not grow when one core allocates and another frees. Fresh memory comes in *spans* from the last core.
 *
 * A section may wait for no place but core 0's. So it uses the depot of the place that it holds, and
 * borrows from core 0's if that is empty. Core 0's sections wait for nobody.
 */
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#include "mg_internal.h"

enum {
  ALIGNMENT = 16,
  /* Sizes go up by the alignment to 128 bytes, and then by quarters of a power of two to 4 GiB. */
  FINE_CLASSES = 8,
  CLASSES = FINE_CLASSES + 4 * 25,
  BATCH_BYTES = 4096,
  MAX_BATCH = 32,
  /* A depot offers a class once it holds this many bytes of it, and another core takes this many at
   * a time. */
  OFFER_BYTES = 16 << 10,
  SPAN_BYTES = 32 << 10,
  HEAP_STEP = 1 << 18,
  LINE_BYTES = 64,
  YIELD_CYCLES = 512,
  /* Added to the address of a batch that is not yet divided into blocks. */
  FRESH = 1,
};

struct block {
  struct block *next;
  /* Only the first block of a batch in a depot has these: the next batch, and the bytes in this and
   * all later batches. The smallest blocks have no room for them, so that class is never used. */
  struct block *next_batch;
  unsigned long stock;
};

/* The header at the start of a span. Memory is carved from the span's end. */
struct span {
  struct span *next;
  unsigned long bytes;
};

struct depot {
  _Alignas(LINE_BYTES) struct span *spans;
  struct block *batches[CLASSES];
};

/* Set before `main`. `offers` has a row for each class, with a byte for each core. */
static struct {
  _Alignas(LINE_BYTES) struct depot *all;
  unsigned char *offers;
  unsigned long row_bytes;
} depots;

/* Read with mg_peek: the number of batches that sections have borrowed from core 0's depot. The
 * next batches that are freed go there. */
static unsigned long owed[CLASSES];
/* Read with mg_peek: whether a class has ever been offered. */
static unsigned long was_offered[CLASSES];
/* Read with mg_peek: the end of the memory that core 0's place has taken, and the same for the last
 * core's. */
static uintptr_t heap_ends[2];

/* The size of a class's blocks, including the header. */
static inline size_t class_size(unsigned long class) {
  if (class < FINE_CLASSES) return (class + 1) * ALIGNMENT;
  return (class % 4 + 5) * ALIGNMENT << (class / 4 - 1);
}

static inline unsigned long batch_length(unsigned long class) {
  unsigned long length = BATCH_BYTES / class_size(class);
  return length > MAX_BATCH ? MAX_BATCH : length ? length : 1;
}

static inline unsigned long batch_bytes(unsigned long class) { return batch_length(class) * class_size(class); }

/* Runs at core 0 or the last core. Returns the address of fresh memory, or zero.
 *
 * The two places share no lock. Each announces what it takes and then reads the other's
 * announcement, so at least one of them notices a clash. That one withdraws and tries again.
 */
MG_SECTION(mg_heap_grow, bytes, unused) {
  uintptr_t *own = &heap_ends[mg_core() != 0], *other = &heap_ends[mg_core() == 0];
  for (uintptr_t before = mg_peek(own);;) {
    uintptr_t others = mg_peek(other), fresh = others > before ? others : before, end = fresh + bytes;
    if ((uintptr_t)mg_ecall(MG_BRK, (end + HEAP_STEP - 1) & -HEAP_STEP, 0, 0) < end) return 0;
    mg_poke(own, end);
    mg_fence();
    if (mg_peek(other) <= fresh) return fresh;
    mg_poke(own, before);
    if (mg_core()) mg_idle(YIELD_CYCLES);
  }
}

void mg_open_heap(void) {
  unsigned long cores = mg_cores();
  depots.row_bytes = (cores + sizeof(long) - 1) & -sizeof(long);
  mg_poke(&heap_ends[0], mg_ecall(MG_BRK, 0, 0, 0));
  /* The extra line holds the header of the first block. */
  unsigned long bytes = cores * sizeof *depots.all + CLASSES * depots.row_bytes + 2 * LINE_BYTES;
  if (!(depots.all = (struct depot *)mg_heap_grow_body(bytes & -LINE_BYTES, 0))) abort();
  depots.offers = (unsigned char *)(depots.all + cores);
}

static inline bool is_plenty(const struct block *batches) { return batches && batches->stock >= OFFER_BYTES; }

static inline void set_offer(unsigned long class, bool is_offered) {
  depots.offers[class * depots.row_bytes + mg_core()] = is_offered;
  if (!mg_peek(&was_offered[class])) mg_poke(&was_offered[class], true);
}

/* Removes and returns one batch, or zero. */
MG_SECTION(mg_heap_take, class, unused) {
  struct block **batches = &depots.all[mg_core()].batches[class], *batch = *batches;
  if (!batch) return 0;
  *batches = batch->next_batch;
  if (is_plenty(batch) && !is_plenty(batch->next_batch)) set_offer(class, false);
  return (long)batch;
}

/* Removes and returns a list of batches if the depot still offers the class, or else zero. */
MG_SECTION(mg_heap_take_offer, class, unused) {
  struct block **batches = &depots.all[mg_core()].batches[class], *first = *batches, *last = first;
  if (!is_plenty(first)) return 0;
  while (last->next_batch && first->stock - last->next_batch->stock < OFFER_BYTES) last = last->next_batch;
  if (!is_plenty(*batches = last->next_batch)) set_offer(class, false);
  last->next_batch = NULL;
  return (long)first;
}

/* Adds a list of batches to the depot. */
MG_SECTION(mg_heap_give, class, list) {
  struct block **batches = &depots.all[mg_core()].batches[class], *top = *batches;
  unsigned long before = top ? top->stock : 0, stock = before, bytes = batch_bytes(class);
  for (struct block *batch = (struct block *)list, *next; batch; top = batch, batch = next) {
    next = batch->next_batch;
    batch->next_batch = top, batch->stock = stock += bytes;
  }
  *batches = top;
  if (before < OFFER_BYTES && stock >= OFFER_BYTES) set_offer(class, true);
  if (!mg_core() && owed[class]) mg_poke(&owed[class], owed[class] - 1);
  return 0;
}

/* Returns fresh memory from the depot's spans, or zero. */
MG_SECTION(mg_heap_carve, bytes, unused) {
  struct span **spans = &depots.all[mg_core()].spans, *span = *spans;
  if (!span || span->bytes < (unsigned long)bytes) return 0;
  unsigned long left = span->bytes -= bytes;
  if (left < BATCH_BYTES) *spans = span->next;
  return (long)span + left;
}

MG_SECTION(mg_heap_add_span, address, unused) {
  struct span **spans = &depots.all[mg_core()].spans, *span = (struct span *)address;
  *span = (struct span){*spans, SPAN_BYTES};
  *spans = span;
  return 0;
}

/* Runs at core 0, and lends a batch to a section. The result is as for take_batch. */
MG_SECTION(mg_heap_lend, class, unused) {
  if (mg_cores() > 1) mg_poke(&owed[class], owed[class] + 1);
  uintptr_t batch = mg_heap_take_body(class, 0);
  if (!batch && (batch = mg_heap_grow_body(batch_bytes(class), 0))) batch += FRESH;
  return batch;
}

/* Core 0's place is the busiest, so its threads use their neighbour's depot. */
static inline long home_core(void) { return mg_core() ?: mg_cores() > 1; }

/* A core that offers the class, or -1. The search begins near `home`, and core 0 comes last. */
static long offering_core(unsigned long class, long home) {
  if (!mg_peek(&was_offered[class])) return -1;
  const unsigned char *row = depots.offers + class * depots.row_bytes;
  unsigned long first = home & -sizeof(long), at = first;
  do {
    unsigned long offers = mg_peek(row + at) & (at ? -1ul : -1ul << 8);
    for (long core = at; offers; core++, offers >>= 8)
      if (offers & 1) return core;
    if ((at += sizeof(long)) == depots.row_bytes) at = 0;
  } while (at != first);
  return mg_peek(row) & 1 ? 0 : -1;
}

static uintptr_t fresh_memory(unsigned long bytes, long home) {
  long last = mg_cores() - 1;
  if (last && bytes <= SPAN_BYTES / 2) {
    uintptr_t fresh = mg_peek(&depots.all[home].spans) ? mg_exclusive(home, mg_heap_carve, bytes, 0) : 0;
    if (fresh) return fresh;
    if ((fresh = mg_exclusive(last, mg_heap_grow, SPAN_BYTES + bytes, 0))) {
      mg_exclusive_detached(home, mg_heap_add_span, fresh, 0);
      return fresh + SPAN_BYTES;
    }
  }
  return mg_exclusive(last, mg_heap_grow, bytes, 0);
}

/* Returns a batch of linked blocks, or zero if memory is exhausted. It may instead return the
 * address of undivided memory plus FRESH, so that the caller divides that without holding a
 * place. */
static uintptr_t take_batch(unsigned long class) {
  uintptr_t batch;
  if (mg_is_exclusive()) return (mg_core() ? mg_heap_take_body(class, 0) : 0) ?: MG_SERVE(mg_heap_lend, class, 0);
  long home = home_core();
  if (mg_peek(&depots.all[home].batches[class]) && (batch = mg_exclusive(home, mg_heap_take, class, 0))) return batch;
  for (long core; (core = offering_core(class, home)) >= 0;) {
    struct block *first = (struct block *)mg_exclusive(core, mg_heap_take_offer, class, 0);
    if (!first) continue;
    if (first->next_batch) mg_exclusive_detached(home, mg_heap_give, class, (long)first->next_batch);
    return (uintptr_t)first;
  }
  batch = fresh_memory(batch_bytes(class), home);
  return batch ? batch + FRESH : 0;
}

static void give_batch(unsigned long class, struct block *batch) {
  batch->next_batch = NULL;
  bool is_owed = mg_peek(&owed[class]);
  if (mg_is_exclusive() && !(is_owed && mg_core())) mg_heap_give_body(class, (long)batch);
  else mg_exclusive_void(is_owed ? 0 : home_core(), mg_heap_give, class, (long)batch);
}
