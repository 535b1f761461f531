#include "C4SNet.h"
#include "../box-pipeline/kernel.h"

void *source(void *hnd, int n)
{
    for (int i = 0; i < n; i++) {
        void *words;
        c4snet_data_t *v = C4SNetAlloc(CTYPE_uint, WORDS, &words);
        fill(words, i);
        C4SNetOut(hnd, 1, v, (double)i, (double)i, (double)(i % 251), (double)(i / 251));
    }
    return hnd;
}

/* No other record refers to v, so a stage may update it in place. */
#define STAGE(name, number)                                                   \
    void *name(void *hnd, c4snet_data_t *v, double h)                         \
    {                                                                         \
        C4SNetOut(hnd, 1, v, (double)stir(C4SNetGetData(v), (int)h, number)); \
        return hnd;                                                           \
    }

STAGE(stage01, 1)  STAGE(stage02, 2)  STAGE(stage03, 3)  STAGE(stage04, 4)
STAGE(stage05, 5)  STAGE(stage06, 6)  STAGE(stage07, 7)  STAGE(stage08, 8)
STAGE(stage09, 9)  STAGE(stage10, 10) STAGE(stage11, 11) STAGE(stage12, 12)
STAGE(stage13, 13) STAGE(stage14, 14) STAGE(stage15, 15) STAGE(stage16, 16)

void *pick(void *hnd, c4snet_data_t *v, double h, double i, double p, double q, double keep)
{
    int sum = digest(C4SNetGetData(v), (int)h, (int)p, (int)q);
    C4SNetFree(v);
    if (wanted(sum, (int)keep)) C4SNetOut(hnd, 1, i, (double)sum);
    return hnd;
}
