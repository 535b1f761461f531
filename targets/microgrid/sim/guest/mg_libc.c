/* Everything that picolibc needs to run on the MicroGrid, as one translation unit. */
#undef _GNU_SOURCE
#define _GNU_SOURCE

#include "mg_arithmetic.c"
#include "mg_depots.c"
/* This follows mg_depots.c, whose size classes and depots it uses. */
#include "mg_heap.c"
#include "mg_lock.c"
#include "mg_start.c"
#include "mg_stdio.c"
#include "mg_system.c"
#include "mg_time.c"
/* This follows mg_lock.c, whose `struct __lock` it uses. */
#include "mg_cxx.c"
