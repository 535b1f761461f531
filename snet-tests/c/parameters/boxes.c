#include <C4SNet.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Emits `records` tables of squares. Below zero, it fails or crashes instead. */
void *load(void *hnd, int records)
{
    const int squares[] = {0, 1, 4, 9};
    fputs("loading\n", stderr);
    if (records == -1) C4SNetFail(hnd, "no such table");
    if (records == -2) abort();
    for (int i = 0; i < records; i++) C4SNetOut(hnd, 1, C4SNetCreate(CTYPE_int, 4, squares));
    return hnd;
}

void *look(void *hnd, c4snet_data_t *table, int n)
{
    int square = ((int *)C4SNetGetData(table))[n % 4];
    C4SNetFree(table);
    C4SNetOut(hnd, 1, square);
    return hnd;
}

/* For 1 it changes the table, and for 2 it keeps its reference. */
void *misuse(void *hnd, c4snet_data_t *table, int n)
{
    if (n == 1) ((int *)C4SNetGetData(table))[0]++;
    if (n != 2) C4SNetFree(table);
    C4SNetOut(hnd, 1, n);
    return hnd;
}

void *affine(void *hnd, int factor, int n, long offset, double scale)
{
    C4SNetOut(hnd, 1, n * factor + (int)(offset >> 32) + (int)(scale * 2));
    return hnd;
}

#ifdef __cplusplus
}
#endif
