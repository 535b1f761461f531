/* Boxes whose calls fail for some records. This is also valid C++. */
#include <C4SNet.h>
#include <stdlib.h>

#ifdef __cplusplus
extern "C" {
#endif

void *picky(void *hnd, int n)
{
    if (n % 7 == 3) C4SNetFail(hnd, "%d is no good", n);
    else C4SNetOut(hnd, 1, n);
    return hnd;
}

void *next(void *hnd, int n)
{
    C4SNetOut(hnd, 1, n + 1);
    return hnd;
}

/* Fails after its output. */
void *late(void *hnd, int n)
{
    C4SNetOut(hnd, 1, -n);
    if (n % 7 == 3) C4SNetFail(hnd, "too late");
    return hnd;
}

/* Fails before its output. */
void *early(void *hnd, int n)
{
    if (n % 7 == 3) C4SNetFail(hnd, "too early");
    C4SNetOut(hnd, 1, -n);
    return hnd;
}

/* Has more values of each class than registers hold. */
void *wordy(void *hnd, int n)
{
    double x = n + 0.5;
    C4SNetFail(hnd, "%d %ld %s %c %d %d %.1f %.1f %.1f %.1f %.1f %.1f %.1f %.1f %.1f %d\n", n, 1L << 40,
               "s", 'c', 5, 6, x, x + 1, x + 2, x + 3, x + 4, x + 5, x + 6, x + 7, x + 8, 7);
    return hnd;
}

void *quote(void *hnd, c4snet_data_t *text)
{
    char *string = C4SNetGetString(text);
    C4SNetFree(text);
    C4SNetFail(hnd, "%s", string);
    free(string);
    return hnd;
}

/* Keeps its sum when it fails, and gives it out for a negative number. */
void *add(void *hnd, int s, int n)
{
    if (n % 7 == 3) C4SNetFail(hnd, "not added"), n = 0;
    if (n < 0) C4SNetOut(hnd, 2, s);
    else C4SNetOut(hnd, 1, s + n);
    return hnd;
}

/* Emits the variant that it is given. */
void *choose(void *hnd, int n)
{
    C4SNetOut(hnd, n, n);
    return hnd;
}

void *unborn(void *hnd)
{
    C4SNetFail(hnd, "no start");
    return hnd;
}

#ifdef __cplusplus
}
#endif
