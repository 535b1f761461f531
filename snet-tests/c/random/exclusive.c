/* A box with writable static data. `snetc` is shown this file's object, and so must let each copy
   run only one call at a time in the whole program. */
#include "timing.h"

BOX(alone, (void *hnd, int t),
    static atomic_int under_way;
    static atomic_uint calls;
    begin_call(&under_way, 1, __func__);
    sleep_sometimes(&calls, 4);
    C4SNetOut(hnd, 1, mix(t, 4));
    if (t & 1) C4SNetOut(hnd, 1, t);
    end_call(&under_way))
