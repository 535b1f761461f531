/* One version of the boxes. The host loads copies of it as libraries. */
#include <C4SNet.h>

int version;

void *mark(void *hnd, int n)
{
    C4SNetOut(hnd, 1, n, version);
    /* The code is still in use after its output has left. */
    for (volatile int spin = 0; spin < 100; spin++) {}
    return hnd;
}

void *add(void *hnd, int n, long count, long sum)
{
    C4SNetOut(hnd, 1, count + 1, sum + n);
    C4SNetOut(hnd, 2, n, (int)count);
    return hnd;
}
