#include <C4SNet.h>

void *count(void *hnd)
{
    C4SNetOut(hnd, 1, 100);
    return hnd;
}

void *seed(void *hnd)
{
    C4SNetOut(hnd, 1, 1);
    return hnd;
}
