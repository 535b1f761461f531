/* malloc for a chip without atomics.
 *
 * Each thread slot has a free list per size class and needs no lock for it. Blocks move between
 * those and the central lists, at core 0's exclusive place, a batch at a time. Any thread may free
 * any block. Blocks never merge or change class.
 */
#include <errno.h>
#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "mg_internal.h"

enum {
  ALIGNMENT = 16,
  /* The word before a block holds its class, or the negated distance to the block that it is an
   * aligned part of. */
  HEADER = sizeof(long),
  /* Sizes go up by the alignment to 128 bytes, and then by quarters of a power of two to 4 GiB. */
  FINE_CLASSES = 8,
  CLASSES = FINE_CLASSES + 4 * 25,
  /* Beyond 16 KiB, a block is too large to leave with a slot that may never ask again. */
  CACHED_CLASSES = FINE_CLASSES + 4 * 7,
  BATCH_BYTES = 4096,
  MAX_BATCH = 32,
  HEAP_STEP = 1 << 18,
};
#define MAX_REQUEST ((1ul << 32) - HEADER)

struct block {
  struct block *next;
  /* Only the first block of a batch in a central list has this. The smallest blocks have no room
   * for it, which is why that class goes unused. */
  struct block *next_batch;
};

static __thread struct cache {
  struct block *first;
  unsigned long count;
} caches[CACHED_CLASSES];

static struct block *batches[CLASSES];
static uintptr_t heap_next, heap_end;

static inline long *header(void *block) { return (long *)((uintptr_t)block - HEADER); }

static inline unsigned long class_of(size_t size) {
  unsigned long units = (size + HEADER - 1) / ALIGNMENT, doublings = 0;
  if (units < FINE_CLASSES) return units ? units : 1;
  for (; units >= FINE_CLASSES; units /= 2) doublings++;
  return 4 * doublings + units;
}

/* Including the header. */
static inline size_t class_size(unsigned long class) {
  if (class < FINE_CLASSES) return (class + 1) * ALIGNMENT;
  return (class % 4 + 5) * ALIGNMENT << (class / 4 - 1);
}

static inline unsigned long batch_length(unsigned long class) {
  unsigned long length = BATCH_BYTES / class_size(class);
  return length > MAX_BATCH ? MAX_BATCH : length ? length : 1;
}

/* Returns a batch of linked blocks; or an odd number, one more than the address of fresh memory for
 * a batch, which the caller can format without holding the place; or zero. */
MG_SECTION(mg_heap_take, class, bytes) {
  struct block *batch = batches[class];
  if (batch) {
    batches[class] = batch->next_batch;
    return (long)batch;
  }
  if (!heap_next) heap_next = mg_ecall(MG_BRK, 0, 0, 0) + ALIGNMENT;
  uintptr_t fresh = heap_next, end = fresh + bytes;
  if (end > heap_end) heap_end = mg_ecall(MG_BRK, (end + HEAP_STEP - 1) & -HEAP_STEP, 0, 0);
  if (end > heap_end) return 0;
  heap_next = end;
  return fresh + 1;
}

MG_SECTION(mg_heap_give, class, batch) {
  ((struct block *)batch)->next_batch = batches[class];
  batches[class] = (struct block *)batch;
  return 0;
}

static void *out_of_memory(void) {
  errno = ENOMEM;
  return NULL;
}

__attribute__((noinline)) static void *refill(unsigned long class) {
  unsigned long length = batch_length(class), size = class_size(class);
  uintptr_t batch = MG_SERVE(mg_heap_take, class, length * size);
  if (!batch) return out_of_memory();
  struct block *first = (struct block *)(batch & -2);
  for (unsigned long n = 0; batch & 1 && n < length; n++) {
    struct block *block = (struct block *)((char *)first + n * size);
    *header(block) = class;
    block->next = n + 1 < length ? (struct block *)((char *)block + size) : NULL;
  }
  if (class < CACHED_CLASSES) caches[class] = (struct cache){first->next, length - 1};
  return first;
}

/* Hands a batch, from `first` on, to the central list. */
__attribute__((noinline)) static void drain(unsigned long class, struct block *first) {
  unsigned long length = batch_length(class);
  struct block *last = first;
  for (unsigned long n = 1; n < length; n++) last = last->next;
  if (class < CACHED_CLASSES) caches[class] = (struct cache){last->next, caches[class].count - length};
  last->next = NULL;
  MG_SERVE(mg_heap_give, class, first);
}

/* Apart from `malloc`, or the compiler would turn the body of `calloc` into a call of itself. */
static inline void *allocate(size_t size) {
  if (size > MAX_REQUEST) return out_of_memory();
  unsigned long class = class_of(size);
  struct block *block = class < CACHED_CLASSES ? caches[class].first : NULL;
  if (!block) return refill(class);
  caches[class].count--;
  struct block *next = caches[class].first = block->next;
  /* Another core may have freed that block. Loads do not block, so this one fetches it meanwhile. */
  if (next) __asm__ volatile("ld x0, %0" : : "m"(next->next));
  return block;
}

void *malloc(size_t size) { return allocate(size); }

void free(void *pointer) {
  if (!pointer) return;
  long class = *header(pointer);
  if (class < 0) {
    pointer = (char *)pointer + class;
    class = *header(pointer);
  }
  struct block *block = pointer;
  if (class < CACHED_CLASSES) {
    block->next = caches[class].first;
    caches[class].first = block;
    unsigned long count = ++caches[class].count;
    if (count <= 2 || count <= 2 * batch_length(class)) return;
  }
  drain(class, block);
}

size_t malloc_usable_size(void *pointer) {
  if (!pointer) return 0;
  long offset = *header(pointer) < 0 ? *header(pointer) : 0;
  return class_size(*header((char *)pointer + offset)) - HEADER + offset;
}

void *calloc(size_t count, size_t size) {
  size_t bytes;
  if (__builtin_mul_overflow(count, size, &bytes)) return out_of_memory();
  void *block = allocate(bytes);
  return block ? memset(block, 0, bytes) : NULL;
}

void *realloc(void *old, size_t size) {
  size_t room = malloc_usable_size(old);
  if (old && size <= room) return old;
  void *block = allocate(size);
  if (block && old) {
    memcpy(block, old, room);
    free(old);
  }
  return block;
}

void *memalign(size_t alignment, size_t size) {
  if (!alignment || alignment & (alignment - 1)) {
    errno = EINVAL;
    return NULL;
  }
  if (alignment <= ALIGNMENT) return allocate(size);
  if (size > MAX_REQUEST) return out_of_memory();
  char *block = allocate(size + alignment - ALIGNMENT);
  long offset = -(uintptr_t)block & (alignment - 1);
  if (offset) *header(block + offset) = -offset;
  return block + offset;
}

void *aligned_alloc(size_t alignment, size_t size) { return memalign(alignment, size); }
