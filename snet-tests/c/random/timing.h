/* Sleeping in a box, and counting the calls under way. The reference interpreter does neither, as
   several of its runs may share one process. */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common.h"

#ifdef REFERENCE_INTERPRETER
enum { IS_REAL_RUN = 0 };
#else
enum { IS_REAL_RUN = 1 };
#endif

/* Sleeps in one of so many calls: mostly for 100 to 400 µs, and sometimes for 3 ms. The gaps grow
   with the number of calls, so that a long input does not sleep for long. */
static inline void sleep_sometimes(atomic_uint *calls, unsigned period)
{
    if (!IS_REAL_RUN) return;
    unsigned call = atomic_fetch_add(calls, 1), hash = (call + 1) * 2654435761u >> 8;
    if (hash % (period + call % 4096 / 8) == 0) usleep(hash >> 20 == 0 ? 3000 : 100 + (hash >> 8) % 300);
}

/* Ends the process if more than `cap` calls are under way. */
static inline void begin_call(atomic_int *under_way, int cap, const char *box)
{
    if (!IS_REAL_RUN || atomic_fetch_add(under_way, 1) < cap) return;
    fprintf(stderr, "box %s has more calls under way than its limit of %d\n", box, cap);
    abort();
}

static inline void end_call(atomic_int *under_way)
{
    if (IS_REAL_RUN) atomic_fetch_sub(under_way, 1);
}
