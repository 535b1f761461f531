/* The MicroGrid's family instructions, and the services of its host.
 *
 * All family instructions are R-type in the custom-0 opcode (0x0b):
 *
 *   funct3 funct7
 *   0      mode + strategy  allocate rd, place
 *   1      0..3             set start, limit, step or block: family, value
 *   2      0, or 1: shared  create rd, family, pc
 *   3      0..2, or 3       put a global, or the first dependent: family, value
 *   4      0..2, or 3       read a global, or the dependent: rd
 *   5      0                sync rd, family
 *   5      1                get rd, family
 *   5      2                detach family
 *   5      3                break
 *   5      4                share value
 *   6      0..4             query core, cores, slot, place or exclusive: rd
 *
 * An instruction with a result empties rd and does not wait. Whatever uses rd next does.
 *
 * Another thread is sure to see a store only after a create by the storing thread, a sync on its
 * family, its family's release of an exclusive place, or its mg_fence.
 */
#ifndef MICROGRID_H
#define MICROGRID_H

#ifndef __riscv
#error "microgrid.h is for the MicroGrid only: put it and its calls under #ifdef __riscv"
#endif

#include <stddef.h>

#define MG_INLINE static inline __attribute__((always_inline))

/* Zero stands for a failed allocation. */
typedef unsigned long mg_family;
typedef unsigned long mg_place;

/* A thread is a C function of its index. It has a stack, and ends by returning. Thread-local
 * variables belong to the hardware slot: a thread finds them as the last one there left them. */
typedef void mg_thread(long index);

/* The place of the caller's own family; for main, the largest that starts at core 0. */
#define MG_INHERIT 0ul
#define MG_HERE 1ul
/* `size` is a power of two, and `first` a multiple of it. */
#define MG_PLACE(first, size) (0x10000ul | (2ul * (first) + (size)))
#define MG_CORE(core) MG_PLACE(core, 1)

/* What to do when there is no room: return zero, or wait. */
#define MG_PLAIN 0
#define MG_SUSPEND 1
/* Queue for the one exclusive context of the place's first core. It is held until the family has
 * both ended and been detached, and takes none of the ordinary table entries. */
#define MG_EXCLUSIVE 2
/* Which cores to take: as many as have room, all, the first, or the one with fewest families. */
#define MG_NORMAL 0
#define MG_EXACT 4
#define MG_SINGLE 8
#define MG_BALANCED 12

#define MG_ASK_(funct3, funct7, a, b)                                                              \
  __extension__({                                                                                  \
    long mg_answer_;                                                                               \
    __asm__ volatile(".insn r 0x0b, %1, %2, %0, %z3, %z4"                                          \
                     : "=r"(mg_answer_)                                                            \
                     : "i"(funct3), "i"(funct7), "rJ"((long)(a)), "rJ"((long)(b))                  \
                     : "memory");                                                                  \
    mg_answer_;                                                                                    \
  })
#define MG_TELL_(funct3, funct7, a, b)                                                             \
  __asm__ volatile(".insn r 0x0b, %0, %1, x0, %z2, %z3"                                            \
                   :                                                                               \
                   : "i"(funct3), "i"(funct7), "rJ"((long)(a)), "rJ"((long)(b))                    \
                   : "memory")

/* `how` is a constant: a mode, or a mode | a strategy. Every family must be detached. */
#define mg_allocate(place, how) ((mg_family)MG_ASK_(0, how, place, 0))

/* The indices are start, start + step, ... short of limit; by default only 0. */
MG_INLINE void mg_set_start(mg_family f, long start) { MG_TELL_(1, 0, f, start); }
MG_INLINE void mg_set_limit(mg_family f, long limit) { MG_TELL_(1, 1, f, limit); }
MG_INLINE void mg_set_step(mg_family f, long step) { MG_TELL_(1, 2, f, step); }
/* The most threads on a core at a time. The default, 0, takes every free register. */
MG_INLINE void mg_set_block(mg_family f, long block) { MG_TELL_(1, 3, f, block); }

/* Starts the threads once the caller's stores are visible. Go on with the handle that it returns.
 * The family has globals 0, 1 and 2. */
MG_INLINE mg_family mg_create(mg_family f, mg_thread *code) { return MG_ASK_(2, 0, f, code); }
/* The family has global 0 and a shared, which each thread writes for the next to read as its
 * dependent. It stays on one core. */
MG_INLINE mg_family mg_create_shared(mg_family f, mg_thread *code) {
  return MG_ASK_(2, 1, f, code);
}

/* For the parent. Each channel is written once, before or after the create; `n` is a constant. */
#define mg_put_global(f, n, value) MG_TELL_(3, n, f, value)
MG_INLINE void mg_put_dependent(mg_family f, long value) { MG_TELL_(3, 3, f, value); }
/* The last thread's shared, after mg_sync. */
MG_INLINE long mg_get_shared(mg_family f) { return MG_ASK_(5, 1, f, 0); }

/* For the threads. */
#define mg_global(n) MG_ASK_(4, n, 0, 0)
MG_INLINE long mg_dependent(void) { return MG_ASK_(4, 3, 0, 0); }
MG_INLINE void mg_share(long value) { MG_TELL_(5, 4, value, 0); }
/* No more threads of the caller's family start; those that have started finish. */
MG_INLINE void mg_break(void) { MG_TELL_(5, 3, 0, 0); }

/* Suspends the caller until the instruction that produces `value` has completed. */
MG_INLINE void mg_wait_for(long value) { __asm__ volatile("mv x0, %0" : : "r"(value) : "memory"); }

/* Waits until all the family's threads and their stores are done. */
MG_INLINE void mg_sync(mg_family f) { mg_wait_for(MG_ASK_(5, 0, f, 0)); }
/* Gives up the handle. The family is freed when it has ended, or at once if it was not created. */
MG_INLINE void mg_detach(mg_family f) { MG_TELL_(5, 2, f, 0); }
/* Sync and detach. The detach does not wait for the reply, which frees the family sooner. */
MG_INLINE void mg_join(mg_family f) {
  long ended = MG_ASK_(5, 0, f, 0);
  mg_detach(f);
  mg_wait_for(ended);
}
/* Waits until the caller's stores are visible everywhere. */
MG_INLINE void mg_fence(void) { __asm__ volatile("fence" : : : "memory"); }

/* A load and a store of a word that another thread may be using at the same time, such as a flag that is
 * polled. They are `ld` and `sd` with 7 as their funct3, and `sim.check_fences` leaves them alone. */
MG_INLINE unsigned long mg_peek(const volatile void *word) {
  unsigned long value;
  __asm__ volatile(".insn i 0x03, 7, %0, %1" : "=r"(value) : "m"(*(const volatile unsigned long *)word) : "memory");
  return value;
}
MG_INLINE void mg_poke(volatile void *word, unsigned long value) {
  __asm__ volatile(".insn s 0x23, 7, %z1, %0" : "=m"(*(volatile unsigned long *)word) : "rJ"(value) : "memory");
}

MG_INLINE long mg_core(void) { return MG_ASK_(6, 0, 0, 0); }
MG_INLINE long mg_cores(void) { return MG_ASK_(6, 1, 0, 0); }
/* The caller's entry in its core's thread table. */
MG_INLINE long mg_slot(void) { return MG_ASK_(6, 2, 0, 0); }
MG_INLINE mg_place mg_own_place(void) { return MG_ASK_(6, 3, 0, 0); }
MG_INLINE long mg_is_exclusive(void) { return MG_ASK_(6, 4, 0, 0); }

MG_INLINE unsigned long mg_cycles(void) {
  unsigned long cycles;
  __asm__ volatile("rdcycle %0" : "=r"(cycles) : : "memory");
  return cycles;
}

/* Starts one detached thread on `core`, with `a` and `b` as its globals 0 and 1. Returns 0 if the
 * core has no room. */
MG_INLINE int mg_try_spawn(long core, mg_thread *code, long a, long b) {
  mg_family f = mg_allocate(MG_CORE(core), MG_PLAIN);
  if (!f) return 0;
  mg_put_global(f, 0, a);
  mg_put_global(f, 1, b);
  mg_detach(mg_create(f, code));
  return 1;
}

/* Defines a static function for mg_exclusive: MG_SECTION(add, p, n) { return *(long *)p += n; } */
#define MG_SECTION(name, a, b)                                                                     \
  MG_INLINE long name##_body(long a, long b);                                                      \
  static void name(long index __attribute__((unused))) {                                           \
    long mg_first_ = mg_global(0);                                                                 \
    mg_share(name##_body(mg_first_, mg_dependent()));                                              \
  }                                                                                                \
  MG_INLINE long name##_body(long a __attribute__((unused)), long b __attribute__((unused)))

MG_INLINE mg_family mg_enter_(long core, mg_thread *section, long a, long b) {
  /* The create would wait for these stores too, but with the place held. */
  mg_fence();
  mg_family f = mg_allocate(MG_CORE(core), MG_EXCLUSIVE);
  mg_put_global(f, 0, a);
  mg_put_dependent(f, b);
  return mg_create_shared(f, section);
}

/* Runs a section alone at the exclusive place of `core`, and returns its result.
 *
 * The C library works at core 0's place, directly if the caller is already there. So a section may
 * use malloc, the standard streams and the port, provided that no section on core 0 ever waits for
 * another core's place. A section must not use a FILE that other threads use, nor wait for a thread
 * that calls malloc or free, since those may need any core's place. */
MG_INLINE long mg_exclusive(long core, mg_thread *section, long a, long b) {
  mg_family f = mg_enter_(core, section, a, b);
  mg_sync(f);
  long result = mg_get_shared(f);
  mg_detach(f);
  return result;
}

/* Like mg_exclusive without the result, which holds the place for about 25 cycles less. */
MG_INLINE void mg_exclusive_void(long core, mg_thread *section, long a, long b) {
  mg_join(mg_enter_(core, section, a, b));
}

/* Like mg_exclusive_void, but returns once the section has started. Sections run in the order in
 * which they were requested. */
MG_INLINE void mg_exclusive_detached(long core, mg_thread *section, long a, long b) {
  mg_detach(mg_enter_(core, section, a, b));
}

/* The host's port is on core 0. From another core, these two go through core 0's exclusive place. */
void mg_send(const void *message, size_t size);
/* Returns the size of the host's next message, or -1 if it has none. A message that exceeds
 * `capacity` is not copied, and stays the next one. */
long mg_receive(void *buffer, size_t capacity);

/* Suspends the caller for the given number of cycles. */
void mg_idle(unsigned long cycles);
/* Suspends the caller until every family but its own has ended. */
void mg_await_idle(void);
/* A parameter of the simulator by its key, such as "core.families"; -1 if there is none. */
long mg_parameter(const char *key);

/* Shows the host two numbers, for profiles and traces. The call itself takes one cycle, on any core. */
MG_INLINE void mg_mark(long what, unsigned long count) {
  enum { MG_MARK = 1030 };
  register long a0 __asm__("a0") = what, a1 __asm__("a1") = count, a7 __asm__("a7") = MG_MARK;
  __asm__ volatile("ecall" : : "r"(a0), "r"(a1), "r"(a7) : "memory");
}

/* The region of interest: once a program has called mg_region_begin, the summary and the statistics
 * cover the whole chip for only the time in which there have been more begins than ends. Any thread
 * may make either call, in one cycle. A region that is still open ends with the run. */
MG_INLINE void mg_region_begin(void) {
  enum { MG_REGION_BEGIN = 1031 };
  register long a7 __asm__("a7") = MG_REGION_BEGIN;
  __asm__ volatile("ecall" : : "r"(a7) : "memory");
}

MG_INLINE void mg_region_end(void) {
  enum { MG_REGION_END = 1032 };
  register long a7 __asm__("a7") = MG_REGION_END;
  __asm__ volatile("ecall" : : "r"(a7) : "memory");
}

#endif
