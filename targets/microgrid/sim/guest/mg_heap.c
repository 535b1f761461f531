/* malloc for a chip without atomics.
 *
 * Each thread slot has a free list per size class and needs no lock for it. Blocks move between
 * those and the depots of mg_depots.c a batch at a time. Any thread may free any block.
 * Blocks never merge or change class.
 */
#include <errno.h>
#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "mg_internal.h"

enum {
  /* The word before a block holds its class, or the negated distance to the block that it is an
   * aligned part of. */
  HEADER = sizeof(long),
  /* Beyond 16 KiB, a block is too large to leave with a slot that may never ask again. */
  CACHED_CLASSES = FINE_CLASSES + 4 * 7,
};
#define MAX_REQUEST ((1ul << 32) - HEADER)

static __thread struct cache {
  struct block *first;
  unsigned long count;
} caches[CACHED_CLASSES];

static inline long *header(void *block) { return (long *)((uintptr_t)block - HEADER); }

static inline unsigned long class_of(size_t size) {
  unsigned long units = (size + HEADER - 1) / ALIGNMENT, doublings = 0;
  if (units < FINE_CLASSES) return units ? units : 1;
  for (; units >= FINE_CLASSES; units /= 2) doublings++;
  return 4 * doublings + units;
}

static void *out_of_memory(void) {
  errno = ENOMEM;
  return NULL;
}

__attribute__((noinline)) static void *refill(unsigned long class) {
  unsigned long length = batch_length(class), size = class_size(class);
  uintptr_t batch = take_batch(class);
  if (!batch) return out_of_memory();
  struct block *first = (struct block *)(batch & ~FRESH);
  for (unsigned long n = 0; batch & FRESH && n < length; n++) {
    struct block *block = (struct block *)((char *)first + n * size);
    *header(block) = class;
    block->next = n + 1 < length ? (struct block *)((char *)block + size) : NULL;
  }
  if (class < CACHED_CLASSES) caches[class] = (struct cache){first->next, length - 1};
  return first;
}

/* Hands a batch, from `first` on, to a depot. */
__attribute__((noinline)) static void drain(unsigned long class, struct block *first) {
  unsigned long length = batch_length(class);
  struct block *last = first;
  for (unsigned long n = 1; n < length; n++) last = last->next;
  if (class < CACHED_CLASSES) caches[class] = (struct cache){last->next, caches[class].count - length};
  last->next = NULL;
  give_batch(class, first);
}

/* This is separate from `malloc`, or the compiler would turn the body of `calloc` into a call of
 * itself. */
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
