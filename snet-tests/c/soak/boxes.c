/* Boxes whose results are fixed and whose timing is not. The field v always holds its record's <i>. */
#include <C4SNet.h>
#include <stdlib.h>
#include <time.h>

/* Now and then, sleeps through a tick of the runtime's monitor. */
static void dawdle(void)
{
    struct timespec now, nap = {0, 2500000};
    clock_gettime(CLOCK_MONOTONIC, &now);
    if ((unsigned)now.tv_nsec * 2654435761u >> 17 == 0) nanosleep(&nap, NULL);
}

static void check(c4snet_data_t *v, int i)
{
    if (*(int *)C4SNetGetData(v) != i) abort();
}

void *burst(void *hnd, int count)
{
    for (int i = 0; i < count; i++) {
        int words[2000];
        size_t size = i % 50 ? 1 : 2000;
        for (size_t n = 0; n < size; n++) words[n] = i;
        C4SNetOut(hnd, 1, C4SNetCreate(CTYPE_int, size, words), i, i * 7 % 23);
        dawdle();
    }
    return hnd;
}

void *jitter(void *hnd, c4snet_data_t *v, int i)
{
    check(v, i);
    dawdle();
    C4SNetOut(hnd, 1, v, i);
    dawdle();
    return hnd;
}

/* Emits none, one or two, and rarely more than a batch holds. */
void *spray(void *hnd, c4snet_data_t *v, int i, int x)
{
    int copies = i % 2999 == 7 && x == i ? 1500 : (i + x / 3) % 3;
    for (int n = 0; n < copies; n++) {
        C4SNetOut(hnd, 1, C4SNetShallowCopy(v), i, (x * 31 + n + 1) % 100003);
        dawdle();
    }
    C4SNetFree(v);
    return hnd;
}

void *look(void *hnd, c4snet_data_t *v, int i)
{
    check(v, i);
    C4SNetFree(v);
    C4SNetOut(hnd, 1, i);
    return hnd;
}
