#include "C4SNet.h"

void *count(void *hnd, c4snet_data_t *bins, int x)
{
    ((int *)C4SNetGetData(bins))[x]++;
    if (x == 1) C4SNetFree(bins);
    else C4SNetOut(hnd, 1, bins);
    return hnd;
}
