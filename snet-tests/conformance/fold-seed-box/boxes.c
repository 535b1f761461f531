#include "C4SNet.h"

void *zeros(void *hnd)
{
    const int none[2] = {0, 0};
    C4SNetOut(hnd, 1, C4SNetCreate(CTYPE_int, 2, none), 0);
    return hnd;
}

void *count(void *hnd, c4snet_data_t *bins, int n, int x)
{
    ((int *)C4SNetGetData(bins))[x]++;
    C4SNetOut(hnd, 1, bins, n + 1);
    return hnd;
}
