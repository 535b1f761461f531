#include <C4SNet.h>

void *candidates(void *hnd, int n)
{
    for (int below = 1; below < n; below++) C4SNetOut(hnd, 1, below + 1);
    return hnd;
}

void *test(void *hnd, int candidate)
{
    for (int d = 2; d <= candidate / d; d++)
        if (candidate % d == 0) return hnd;
    C4SNetOut(hnd, 1, candidate);
    return hnd;
}
