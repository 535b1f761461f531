/* The boxes that boxes.snet declares. They compile for both targets. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "C4SNet.h"

static void *emit(void *hnd, int n)
{
    C4SNetOut(hnd, 1, n);
    return hnd;
}

void *zero(void *hnd) { return emit(hnd, 0); }
void *copy(void *hnd, int n) { return emit(hnd, n); }

void *count(void *hnd, int count)
{
    for (int n = 0; n < count; n++) emit(hnd, n);
    return hnd;
}

void *add(void *hnd, int s, int i)
{
    emit(hnd, s + i);
    C4SNetOut(hnd, 2, s + i);
    return hnd;
}

void *uneven(void *hnd, int n)
{
    usleep(n * 7 % 13 * 3);
    return emit(hnd, n);
}

/* Sleeps for n milliseconds. */
void *nap(void *hnd, int n)
{
    usleep(1000 * n);
    return emit(hnd, n);
}

void *flood(void *hnd, int count)
{
    for (int n = 0; n < count; n++) C4SNetOut(hnd, 1, C4SNetAlloc(CTYPE_char, 1 << 16, NULL), n);
    return hnd;
}

void *drain(void *hnd, c4snet_data_t *field, int n)
{
    usleep(100);
    C4SNetFree(field);
    return n % 1000 ? hnd : emit(hnd, n);
}

void *emit_variant(void *hnd, c4snet_data_t *field, int n)
{
    C4SNetFree(field);
    /* The plain function, whose message is the same on both targets. */
    (C4SNetOut)(hnd, n, n);
    return hnd;
}

void *fragile(void *hnd, int n) { return emit(hnd, *(volatile int *)(long)n); }

void *third(void *hnd, c4snet_data_t *x)
{
    *(long double *)C4SNetGetData(x) /= 3;
    C4SNetOut(hnd, 1, x);
    return hnd;
}

/* Passes its number through a file. */
void *library(void *hnd, int n)
{
    char *line = malloc(32);
    FILE *file = fopen("note", "w");
    if (!file || fprintf(file, "number %d", n) < 0 || fclose(file)) abort();
    if (!(file = fopen("note", "r")) || !fgets(line, 32, file) || fclose(file)) abort();
    printf("read %s\n", line);
    double root = sqrt(n);
    C4SNetOut(hnd, 1, C4SNetCreate(CTYPE_char, strlen(line), line), C4SNetCreate(CTYPE_double, 1, &root));
    free(line);
    return hnd;
}

/* Emits, and then runs on for so many milliseconds. */
void *burst(void *hnd, int count, int ms)
{
    for (int n = 0; n < count; n++) C4SNetOut(hnd, 1, n);
    usleep(1000 * ms);
    return hnd;
}

/* Quick, except that it takes 10 ms for the numbers `at` and `at + 1`. */
void *stall(void *hnd, int n, int at)
{
    if (n == at || n == at + 1) usleep(10000);
    return emit(hnd, n);
}

/* Counts its calls in a state, and takes 10 ms for the number `at`. */
void *tally(void *hnd, int s, int n, int at)
{
    if (n == at) usleep(10000);
    C4SNetOut(hnd, 2, s);
    return emit(hnd, s + 1);
}

void *inflate(void *hnd, int n)
{
    C4SNetOut(hnd, 1, C4SNetAlloc(CTYPE_char, 1 << 16, NULL), n);
    return hnd;
}

void *halve(void *hnd, int depth)
{
    if (depth == 0) C4SNetOut(hnd, 2, 1);
    else emit(hnd, depth - 1), emit(hnd, depth - 1);
    return hnd;
}

/* Counts in gusts of `size` numbers, each followed by ten pairs that are some microseconds apart. */
void *gusts(void *hnd, int gusts, int size, int us)
{
    for (int gust = 0, n = 0; gust < gusts; gust++) {
        for (int left = size; left--;) emit(hnd, n++);
        for (int pair = 0; pair < 10; pair++, n += 2) usleep(us + gust % 7), emit(hnd, n), emit(hnd, n + 1);
    }
    return hnd;
}
