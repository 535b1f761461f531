/* All that picolibc needs to run on the MicroGrid, as one unit that compiles in one go. */
#undef _GNU_SOURCE
#define _GNU_SOURCE

#include "mg_arithmetic.c"
#include "mg_depots.c"
/* It needs the size classes and the depots. */
#include "mg_heap.c"
#include "mg_lock.c"
#include "mg_start.c"
#include "mg_stdio.c"
#include "mg_system.c"
#include "mg_time.c"
/* It needs the definition of a lock. */
#include "mg_cxx.c"
