#include "C4SNet.h"

/* Emits the lower half, the upper half, and then the middle. */
void *halve(void *hnd, int lo, int hi)
{
    int middle = (lo + hi - 1) / 2;
    if (lo < middle) C4SNetOut(hnd, 1, lo, middle);
    if (middle + 1 < hi) C4SNetOut(hnd, 1, middle + 1, hi);
    C4SNetOut(hnd, 2, middle);
    return hnd;
}
