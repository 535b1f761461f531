#include "C4SNet.h"
#include "kernel.h"

void *blocks(void *hnd, int n)
{
    for (int from = 0; from < n; from += BLOCK) C4SNetOut(hnd, 1, from, n - from < BLOCK ? n : from + BLOCK);
    return hnd;
}

void *events(void *hnd, int from, int to, int keys)
{
    for (int i = from; i < to; i++) {
        Event e = event(i, keys);
        C4SNetOut(hnd, 1, e.key, e.x);
    }
    return hnd;
}
