#include "C4SNet.h"

void *one(void *hnd)
{
    C4SNetOut(hnd, 1, 1);
    return hnd;
}

void *spoil(void *hnd, c4snet_data_t *name)
{
    *(char *)C4SNetGetData(name) = '?';
    C4SNetFree(name);
    C4SNetOut(hnd, 1, 0);
    return hnd;
}
