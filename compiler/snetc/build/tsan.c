/* Lets ThreadSanitizer check boxes and hosts without false reports.

   The runtime is not instrumented, so the sanitizer sees none of its synchronisation. Therefore the
   runtime's own accesses are ignored, and one clock stands for all of its queues and locks: user code
   releases the clock when it hands something to the runtime, and acquires it when it gets something.
   What remains to be reported are accesses by calls that overlap in time.

   Nothing here is called in a program without the sanitizer, except `snet_tsan_import`. */
#include <errno.h>
#include <pthread.h>
#include <stdint.h>

#include "imports.h"

#define WEAK __attribute__((weak))
WEAK void __tsan_acquire(void *clock);
WEAK void __tsan_release(void *clock);
WEAK void AnnotateIgnoreReadsBegin(const char *file, int line);
WEAK void AnnotateIgnoreReadsEnd(const char *file, int line);
void *snet_libc_malloc(size_t size);
void snet_libc_free(void *block);

/* The functions below take up to six integers or pointers, which registers pass alike. */
typedef uintptr_t word;
#define PARAMETERS word a, word b, word c, word d, word e, word f
#define ARGUMENTS a, b, c, d, e, f

static long the_clock;
static __thread int is_runtime_thread;

static void acquire(void) { __tsan_acquire(&the_clock); }
__attribute__((used)) static void release(void) { __tsan_release(&the_clock); }

/* Despite their names, these cover writes too. They nest. */
static void begin_ignoring(void) { AnnotateIgnoreReadsBegin(__FILE__, __LINE__); }
static void end_ignoring(void) { AnnotateIgnoreReadsEnd(__FILE__, __LINE__); }

/* snetc puts these around each call of a box. */
void snet_tsan_enter_box(void)
{
    acquire();
    if (is_runtime_thread) end_ignoring();
}

void snet_tsan_leave_box(void)
{
    if (is_runtime_thread) begin_ignoring();
    release();
}

/* Instrumented code calls `snet_tsan_NAME` for `NAME`: a host through snet.h, and a box because
   snetc renames its references. A function that hands data to the runtime (GIVES) releases the clock,
   and one that returns data (GETS) acquires it. Allocating a field is among the latter, since it may
   reuse the memory of one that another thread has freed. */
#define GIVES(name)                                                                                \
    word name(PARAMETERS);                                                                         \
    word snet_tsan_##name(PARAMETERS)                                                              \
    {                                                                                              \
        release();                                                                                 \
        return name(ARGUMENTS);                                                                    \
    }
#define GETS(name)                                                                                 \
    word name(PARAMETERS);                                                                         \
    word snet_tsan_##name(PARAMETERS)                                                              \
    {                                                                                              \
        word result = name(ARGUMENTS);                                                             \
        acquire();                                                                                 \
        return result;                                                                             \
    }
/* For a function that may have arguments on the stack. */
#define GIVES_ANY(name)                                                                            \
    __asm__(".pushsection .text; .globl snet_tsan_" #name "; .type snet_tsan_" #name ", @function\n" \
            "snet_tsan_" #name ": lea " #name "@GOTPCREL(%rip), %r11; lea release(%rip), %r10\n"   \
            "jmp snet_libc_hook_then_jump; .popsection");
GIVES_ANY(C4SNetOut)
GIVES_ANY(snet_rt_doubtful_out)
GIVES(C4SNetFree)
GIVES(snet_push)
GIVES(snet_push_columns)
GIVES(snet_push_nowait)
GIVES(snet_start_with)
GIVES(snet_record_free)
GETS(C4SNetAlloc)
GETS(C4SNetAllocShaped)
GETS(C4SNetCreate)
GETS(C4SNetDeepCopy)
GETS(C4SNetString)
GETS(snet_pull)
GETS(snet_pull_columns)
GETS(snet_try_pull)
GETS(snet_free)

/* The imports whose accesses the sanitizer would record on a host's thread, or within a box. */
#define IGNORED(X)                                                                                 \
    X(malloc) X(calloc) X(realloc) X(posix_memalign) X(free) X(mmap64) X(munmap)                   \
    X(memcpy) X(memmove) X(memset) X(memcmp) X(bcmp) X(strlen)                                     \
    X(read) X(write) X(writev) X(recv) X(send) X(poll) X(close) X(clock_gettime)
#define IGNORING(name)                                                                             \
    static word (*real_##name)(PARAMETERS);                                                        \
    static word ignoring_##name(PARAMETERS)                                                        \
    {                                                                                              \
        begin_ignoring();                                                                          \
        word result = real_##name(ARGUMENTS);                                                      \
        end_ignoring();                                                                            \
        return result;                                                                             \
    }
IGNORED(IGNORING)

struct start {
    void *(*function)(void *);
    void *argument;
};

/* The boxes of a network that was compiled without the sanitizer stay ignored with their thread. */
static void *run_ignored(void *block)
{
    struct start start = *(struct start *)block;
    snet_libc_free(block);
    is_runtime_thread = 1;
    begin_ignoring();
    void *result = start.function(start.argument);
    end_ignoring();
    return result;
}

static __typeof__(pthread_create) *real_pthread_create;

static int ignoring_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                                   void *(*function)(void *), void *argument)
{
    struct start *start = snet_libc_malloc(sizeof *start);
    if (!start) return EAGAIN;
    *start = (struct start){function, argument};
    int error = real_pthread_create(thread, attributes, run_ignored, start);
    if (error) snet_libc_free(start);
    return error;
}

/* Compares two strings without `strcmp`, which might be the name of a box. */
static int is_same(const char *one, const char *other)
{
    while (*one && *one == *other) one++, other++;
    return *one == *other;
}

void *snet_tsan_import(const char *name, void *function)
{
#define REPLACE(known)                                                                             \
    if (is_same(name, #known)) {                                                                   \
        real_##known = (__typeof__(real_##known))function;                                         \
        return (void *)ignoring_##known;                                                           \
    }
    if (__tsan_acquire) {
        IGNORED(REPLACE)
        REPLACE(pthread_create)
    }
    return function;
}
