/* A box that calls C4SNetOut from several threads at once. */
#include <pthread.h>

#include "C4SNet.h"

enum { THREADS = 4 };

struct share {
    void *hnd;
    int call, thread, each, variant;
    pthread_barrier_t *start;
};

static c4snet_data_t *field(int value) { return C4SNetCreate(CTYPE_int, 1, &value); }

/* The variants have from none to three values on the stack. */
static void *emit_share(void *argument)
{
    const struct share *it = argument;
    void *hnd = it->hnd;
    int call = it->call, t = it->thread;
    pthread_barrier_wait(it->start);
    for (int i = 0; i < it->each; i++) {
        int v = 1000 * i + 10 * t;
        if (i % 4 == 0) C4SNetOut(hnd, 2, call, t, i);
        if (i % 4 == 1) C4SNetOut(hnd, 3, call, t, i, v + 1, field(v + 3));
        if (i % 4 == 2) C4SNetOut(hnd, 4, field(v + 4), call, t, i, v + 1, field(v + 3));
        if (i % 4 == 3) C4SNetOut(hnd, 5, call, t, i, v + 1, field(v + 4), v + 2, field(v + 3));
        if (t == 1 && i == it->each / 2) C4SNetOut(hnd, it->variant, call + 1);
    }
    return NULL;
}

/* Each thread, the caller's included, emits `each` records. Halfway, another thread than the
   caller's emits the next state under the number `variant`. With `each` 0, no thread starts. */
void *scatter(void *hnd, int s, int each, int variant)
{
    if (each == 0) {
        C4SNetOut(hnd, variant, s + 1);
        return hnd;
    }
    pthread_t threads[THREADS];
    struct share shares[THREADS];
    pthread_barrier_t start;
    pthread_barrier_init(&start, NULL, THREADS);
    for (int t = 0; t < THREADS; t++) shares[t] = (struct share){hnd, s, t, each, variant, &start};
    for (int t = 1; t < THREADS; t++) pthread_create(&threads[t], NULL, emit_share, &shares[t]);
    emit_share(&shares[0]);
    for (int t = 1; t < THREADS; t++) pthread_join(threads[t], NULL);
    pthread_barrier_destroy(&start);
    return hnd;
}
