/* The boxes of boxes.v, for the interpreter. */
#include "C4SNet.h"

void *twice(void *hnd, int a)
{
    C4SNetOut(hnd, 1, (int)(2u * a));
    return hnd;
}

void *sift(void *hnd, int a)
{
    if (a & 1) C4SNetOut(hnd, 1, a >> 1);
    else if (a & 2) C4SNetOut(hnd, 2, a, (long)a * 65536);
    return hnd;
}

void *spread(void *hnd, int a, int lim)
{
    for (int i = 0; i < (a & 3); i++) C4SNetOut(hnd, 1, a ^ lim, i);
    return hnd;
}
