/* The boxes that boxes.snet declares. One that waits does so without limit, so a broken promise
   shows as a hang. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "C4SNet.h"
#include "meeting.h"

static void *emit(void *hnd, int n)
{
    C4SNetOut(hnd, 1, n);
    return hnd;
}

/* The test opens the gate by making this file. */
static void await_gate(void)
{
    while (access("gate", F_OK)) usleep(200);
}

void *zero(void *hnd) { return emit(hnd, 0); }
void *copy(void *hnd, int n) { return emit(hnd, n); }

void *count(void *hnd, int count)
{
    for (int n = 0; n < count; n++) emit(hnd, n);
    return hnd;
}

void *descend(void *hnd, int left)
{
    C4SNetOut(hnd, left > 1 ? 1 : 2, left - 1);
    return hnd;
}

void *add(void *hnd, int s, int i)
{
    int sum = (s + i) % 1000003;
    emit(hnd, sum);
    C4SNetOut(hnd, 2, sum);
    return hnd;
}

void *announce(void *hnd, int n)
{
    printf("call %d\n", n);
    return emit(hnd, n);
}

/* Takes longer for some records, so that calls end out of order. */
void *dawdle(void *hnd, int n)
{
    if (n % 7 == 0) usleep(n % 5 * 300);
    return emit(emit(hnd, 2 * n), 2 * n + 1);
}

void *nap(void *hnd, int n)
{
    usleep(200000);
    return emit(hnd, n);
}

/* Slower than any reader or producer, and keeps one record in a million. */
void *grind(void *hnd, int n)
{
    for (volatile int i = 0; i < 300; i++) {}
    return n % 1000000 ? hnd : emit(hnd, n);
}

void *gate(void *hnd, int n)
{
    if (n < 0) await_gate();
    return emit(hnd, n);
}

void *emit_then_gate(void *hnd, int n)
{
    emit(hnd, n);
    await_gate();
    return emit(hnd, n + 1);
}

void *meet(void *hnd, int n, int party)
{
    if (party) meeting_await(party);
    return emit(hnd, n);
}

/* Cannot return until both of its outputs are inside `meet`. */
void *invite(void *hnd, int n)
{
    C4SNetOut(hnd, 1, n, 3);
    C4SNetOut(hnd, 1, n + 1, 3);
    meeting_await(3);
    return hnd;
}

void *visit(void *hnd, int room) { return emit(hnd, meeting_visit(room)); }

void *flood(void *hnd, int count, int party)
{
    enum { SIZE = 64 * 1024 };
    if (party) meeting_await(party);
    for (int n = 0; n < count; n++) {
        void *bytes;
        c4snet_data_t *field = C4SNetAlloc(CTYPE_char, SIZE, &bytes);
        memset(bytes, 1, SIZE);
        C4SNetOut(hnd, 1, field, n);
    }
    return hnd;
}

void *drain(void *hnd, c4snet_data_t *field, int n)
{
    usleep(20);
    C4SNetFree(field);
    return n % 10000 ? hnd : emit(hnd, n);
}

void *wrap(void *hnd, int n)
{
    C4SNetOut(hnd, 1, C4SNetCreate(CTYPE_int, 2, (int[]){n, n}));
    return hnd;
}

void *unwrap(void *hnd, c4snet_data_t *field)
{
    int n = ((int *)C4SNetGetData(field))[1];
    C4SNetFree(field);
    return emit(hnd, n);
}

void *emit_variant(void *hnd, int n)
{
    C4SNetOut(hnd, n, n);
    return hnd;
}

/* Sleeps, and then makes a field of so many KiB. */
void *grow(void *hnd, int ms, int kb)
{
    void *bytes;
    if (ms) usleep(1000 * ms);
    c4snet_data_t *field = C4SNetAlloc(CTYPE_char, 1024L * kb, &bytes);
    memset(bytes, 1, 1024L * kb);
    C4SNetOut(hnd, 1, field);
    return hnd;
}

void *eat(void *hnd, c4snet_data_t *field, int us)
{
    int kb = C4SNetArraySize(field) / 1024;
    if (us) usleep(us);
    C4SNetFree(field);
    return emit(hnd, kb);
}

/* Counts in its state, with two outputs for each call. A negative input waits between the two. */
void *tally(void *hnd, int s, int i)
{
    C4SNetOut(hnd, 2, 2 * s);
    if (i < 0) await_gate();
    C4SNetOut(hnd, 2, 2 * s + 1);
    return emit(hnd, s + 1);
}

/* Keeps the new field as its state, and gives the value of the old one. */
void *relay(void *hnd, c4snet_data_t *held, c4snet_data_t *field)
{
    C4SNetOut(hnd, 2, *(int *)C4SNetGetData(held));
    C4SNetFree(held);
    C4SNetOut(hnd, 1, field);
    return hnd;
}
