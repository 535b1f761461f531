/* The boxes of boxes.snet, in what C and C++ have in common. */
#include "C4SNet.h"

#ifdef __cplusplus
extern "C" {
#endif

void *step(void *hnd, long k, double x, int n)
{
    C4SNetOut(hnd, 1, x * 0.5 + n, k + n, n);
    return hnd;
}

/* Only the checked C4SNetOut converts these values. */
void *widen(void *hnd, int n)
{
    C4SNetOut(hnd, 1, 0, n, (unsigned long)n, (float)n / 4, n, (unsigned)n);
    return hnd;
}

void *fan(void *hnd, double x, int n)
{
    for (int i = 0; i < n; i++) C4SNetOut(hnd, 1, x + i, (long)i << 32);
    return hnd;
}

/* It has more values of both kinds than any target has registers. */
void *many(void *hnd, double a, int n, double b, double c, long k, double d, double e, int m, double f,
           double g, long big, double h, int p, double i, int q, double j)
{
    C4SNetOut(hnd, 1, j + 10, q + 1, i + 9, p + 2, h + 8, big + 3, g + 7, f + 6, m + 4, e + 5, d + 4,
              k + 5, c + 3, b + 2, n + 6, a + 1);
    return hnd;
}

void *total(void *hnd, c4snet_data_t *samples)
{
    const double *values = (const double *)C4SNetGetData(samples);
    int n = samples ? (int)C4SNetArraySize(samples) : -1;
    double sum = 0;
    for (int i = 0; i < n; i++) sum += values[i];
    C4SNetFree(samples);
    C4SNetOut(hnd, 1, sum, n);
    return hnd;
}

/* From 4 on, its fields disagree with their declarations. */
void *make(void *hnd, int n)
{
    static const double doubles[] = {0.5, 1.5, 2.5};
    static const int ints[] = {7, 8};
    if (n < 3) C4SNetOut(hnd, 1, C4SNetCreate(CTYPE_double, n, doubles));
    else if (n == 4) C4SNetOut(hnd, 1, C4SNetCreate(CTYPE_int, 2, ints));
    else C4SNetOut(hnd, 2, C4SNetCreate(CTYPE_int, n == 3 ? 1 : 2, ints));
    return hnd;
}

void *prefix(void *hnd, c4snet_data_t *name, int n)
{
    c4snet_data_t *start = C4SNetString(n ? (const char *)C4SNetGetData(name) : NULL, n);
    C4SNetFree(name);
    C4SNetOut(hnd, 1, start);
    return hnd;
}

#ifdef __cplusplus
}
#endif
