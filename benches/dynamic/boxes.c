#include <C4SNet.h>

/* The records come in three phases of equal length. */
void *source(void *hnd, int count, int steps)
{
    for (int n = 0; n < count; n++) C4SNetOut(hnd, 1, n, (int)(3L * n / count), steps);
    return hnd;
}

/* Takes `times` as long as is needed, for the same result. */
static int hash(unsigned n, int steps, int times)
{
    unsigned x = n, result = 0;
    for (int round = 0; round < times; round++) {
        for (int step = 0; step < steps; step++) x = (x ^ x >> 7) * 2654435761u + 1;
        if (round == 0) result = x;
    }
    __asm__ volatile("" : : "r"(x));
    return result;
}

/* In each phase, another function is the fastest. The others take two and four times as long. */
#define WORK(name, times) \
    void *name(void *hnd, int n, int phase, int steps) \
    { \
        (void)phase; \
        C4SNetOut(hnd, 1, hash(n, steps, times)); \
        return hnd; \
    }
#ifdef ALTERNATIVES
WORK(work, 1 << (phase + 2) % 3)
WORK(work_second, 1 << (phase + 1) % 3)
WORK(work_third, 1 << phase)
#else
WORK(work, 1)
#endif
