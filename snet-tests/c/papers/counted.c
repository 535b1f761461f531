#include <C4SNet.h>

void *sum(void *hnd, c4snet_data_t *a, c4snet_data_t *b)
{
    C4SNetOut(hnd, 1, *(int *)C4SNetGetData(a) + *(int *)C4SNetGetData(b));
    C4SNetFree(a);
    C4SNetFree(b);
    return hnd;
}

void *watch(void *hnd)
{
    C4SNetOut(hnd, 1);
    return hnd;
}

void *pick_1(void *hnd, int b, int a)
{
    C4SNetOut(hnd, 1, a - b);
    return hnd;
}

void *pick_2(void *hnd, int a)
{
    C4SNetOut(hnd, 2, a);
    C4SNetOut(hnd, 1, -a);
    return hnd;
}
