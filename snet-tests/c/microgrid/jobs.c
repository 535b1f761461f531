#include "C4SNet.h"

void *spread(void *hnd, int jobs)
{
    for (int job = 0; job < jobs; job++) C4SNetOut(hnd, 1, job);
    return hnd;
}

void *crunch(void *hnd, int job)
{
    unsigned x = job + 1;
    for (int turn = 0; turn < 11000; turn++) {
        x ^= x << 13;
        x ^= x >> 17;
        x ^= x << 5;
    }
    C4SNetOut(hnd, 1, job, (int)(x >> 1));
    return hnd;
}
