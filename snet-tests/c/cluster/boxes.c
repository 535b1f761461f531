/* The boxes that boxes.snet declares. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "C4SNet.h"

/* What mpirun says, or -1 without it. */
static int rank(void)
{
    const char *text = getenv("OMPI_COMM_WORLD_RANK");
    return text ? atoi(text) : -1;
}

void *where(void *hnd, int n)
{
    C4SNetOut(hnd, 1, n, getpid(), rank());
    return hnd;
}

void *greet(void *hnd)
{
    C4SNetOut(hnd, 1, getpid(), rank());
    return hnd;
}

/* Only 1 gets a pointer. */
void *point(void *hnd, int n)
{
    static const int seven = 7;
    const int *address = &seven;
    if (n == 1)
        C4SNetOut(hnd, 1, n, C4SNetCreate(CTYPE_pointer, 1, &address));
    else
        C4SNetOut(hnd, 2, n);
    return hnd;
}

void *follow(void *hnd, int n, c4snet_data_t *p)
{
    C4SNetOut(hnd, 1, n + **(int **)C4SNetGetData(p));
    C4SNetFree(p);
    return hnd;
}

void *bulk(void *hnd, int count, int size)
{
    for (int n = 0; n < count; n++) {
        void *bytes;
        c4snet_data_t *field = C4SNetAlloc(CTYPE_uchar, size, &bytes);
        memset(bytes, n, size);
        C4SNetOut(hnd, 1, field, n);
    }
    return hnd;
}

/* Counts a lap in the tag, and in the first and the last byte. */
void *touch(void *hnd, c4snet_data_t *field, int n, int laps)
{
    unsigned char *bytes = C4SNetGetData(field);
    bytes[0]++;
    bytes[C4SNetArraySize(field) - 1]++;
    C4SNetOut(hnd, 1, field, n, laps + 1);
    return hnd;
}

/* Says n if every byte is right. */
void *inspect(void *hnd, c4snet_data_t *field, int n, int laps)
{
    const unsigned char *bytes = C4SNetGetData(field), end = n + laps, middle = n;
    size_t size = C4SNetArraySize(field);
    int sound = bytes[0] == end && bytes[size - 1] == end && bytes[1] == middle
                && !memcmp(bytes + 1, bytes + 2, size - 3);
    C4SNetFree(field);
    C4SNetOut(hnd, 1, sound ? n : -1);
    return hnd;
}

void *crash(void *hnd, int n)
{
    if (n < 0) raise(SIGSEGV);
    C4SNetOut(hnd, 1, n);
    return hnd;
}

void *quit(void *hnd, int n)
{
    if (n < 0) exit(0);
    C4SNetOut(hnd, 1, n);
    return hnd;
}
