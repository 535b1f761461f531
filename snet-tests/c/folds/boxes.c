/* The boxes that boxes.snet declares. */
#include <string.h>
#include "C4SNet.h"

void *span(void *hnd, int from, int to)
{
    for (int i = from; i < to; i++) C4SNetOut(hnd, 1, i);
    return hnd;
}

/* k % 20 dashes, and then the digits of k from the last to the first. */
void *spell(void *hnd, int k)
{
    char text[32];
    int length = k % 20;
    memset(text, '-', length);
    do text[length++] = '0' + k % 10; while (k /= 10);
    C4SNetOut(hnd, 1, C4SNetString(text, length));
    return hnd;
}

void *mix(void *hnd, int s, int i)
{
    C4SNetOut(hnd, 1, (int)(31u * s + i));
    return hnd;
}

/* These two add, and fail for 3: in place of their output, and after it. */
void *picky(void *hnd, int s, int i)
{
    if (i == 3) C4SNetFail(hnd, "3 is no good");
    else C4SNetOut(hnd, 1, s + i);
    return hnd;
}

void *late(void *hnd, int s, int i)
{
    C4SNetOut(hnd, 1, s + i);
    if (i == 3) C4SNetFail(hnd, "3 is no good");
    return hnd;
}

void *none(void *hnd) { return hnd; }

void *two(void *hnd)
{
    C4SNetOut(hnd, 1, 100);
    C4SNetOut(hnd, 1, 200);
    return hnd;
}

void *empty(void *hnd)
{
    const int zeros[4] = {0};
    C4SNetOut(hnd, 1, C4SNetCreate(CTYPE_int, 4, zeros));
    return hnd;
}

/* Counts in place. It fails for 3, but only after it has counted. */
void *tally(void *hnd, c4snet_data_t *bins, int i)
{
    ((int *)C4SNetGetData(bins))[i % 4]++;
    if (i == 3) {
        C4SNetFree(bins);
        C4SNetFail(hnd, "3 is no good");
    } else {
        C4SNetOut(hnd, 1, bins);
    }
    return hnd;
}
