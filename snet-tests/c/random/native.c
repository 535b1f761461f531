/* The slow, capped and raw boxes of random networks. `snetc` is not shown this file, so its static
   data makes no box exclusive. */
#include "snetout.h"
#include "timing.h"

/* For inlined boxes, which have no static data of their own. */
void doze(void)
{
    static atomic_uint calls;
    sleep_sometimes(&calls, 24);
}

/* It may sleep before its first output, and between two outputs. */
BOX(slow, (void *hnd, int t),
    static atomic_uint calls;
    sleep_sometimes(&calls, 8);
    C4SNetOut(hnd, 1, mix(t, 5));
    if (t % 4 == 1) { sleep_sometimes(&calls, 4); C4SNetOut(hnd, 1, t); })
BOX(slowstep, (void *hnd, int t, int u),
    static atomic_uint calls;
    sleep_sometimes(&calls, 12);
    C4SNetOut(hnd, 1, mix(t, u));
    sleep_sometimes(&calls, 12);
    C4SNetOut(hnd, 2, t ^ u))

/* Each copy stands at one place, and `replica` differs between its replicas. */
enum { REPLICAS = 8 };
#define CAPPED(name, cap) \
    BOX(name, (void *hnd, int t, int replica), \
        static atomic_int under_way[REPLICAS]; \
        static atomic_uint calls; \
        int is_counted = replica >= 0 && replica < REPLICAS; \
        if (is_counted) begin_call(&under_way[replica], cap, __func__); \
        sleep_sometimes(&calls, 2); \
        C4SNetOut(hnd, 1, mix(t, replica)); \
        if (is_counted) end_call(&under_way[replica]))
CAPPED(single, 1)
CAPPED(dual, 2)

BOX(rawfan, (snet_handle_t *hnd, int t), for (int i = 0; i < (t & 3); i++) snetout(hnd, 1, mix(t, i)))
BOX(rawshare, (snet_handle_t *hnd, int *f, int t), snetout(hnd, 1, f, mix(*f, t), f); if (t & 1) snetout(hnd, 2, t))
BOX(rawpick, (snet_handle_t *hnd, int *f, int *g), snetout(hnd, 1, *f < *g ? f : g))
