/* Boxes for the tests of --check-boxes. They are valid as C and as C++. */
#include <C4SNet.h>
#include <pthread.h>

#ifdef __cplusplus
extern "C" {
#endif

static int *ints(c4snet_data_t *field) { return (int *)C4SNetGetData(field); }

static c4snet_data_t *number(int n) { return C4SNetCreate(CTYPE_int, 1, &n); }

/* Each `how` but 0 is a mistake. */
void *misuse(void *hnd, c4snet_data_t *v, int how)
{
    volatile int *first = ints(v);
    c4snet_data_t *made;
    switch (how) {
    case 0: C4SNetOut(hnd, 2, C4SNetShallowCopy(v), v); break;
    case 1: break;
    case 2: number(1); C4SNetFree(v); break;
    case 3: made = number(1); C4SNetOut(hnd, 2, v, C4SNetShallowCopy(made)); break;
    case 4: C4SNetFree(v); C4SNetFree(v); break;
    case 5: C4SNetOut(hnd, 1, v); C4SNetFree(v); break;
    case 6: C4SNetOut(hnd, 1, v); C4SNetOut(hnd, 1, number(*first)); break;
    case 7: C4SNetOut(hnd, 1, v); *first = 0; break;
    case 8: C4SNetOut(hnd, 1, v); C4SNetOut(hnd, 1, number((int)C4SNetArraySize(v))); break;
    case 9: C4SNetOut(hnd, 2, v, v); break;
    case 10: C4SNetFree(v); C4SNetOut(hnd, 1, v); break;
    case 11: C4SNetFree(v); C4SNetOut(hnd, 1, number(*first)); break;
    case 12: C4SNetOut(hnd, 1, C4SNetShallowCopy(v)); ++*first; C4SNetFree(v); break;
    case 13: C4SNetFree(v); *(volatile int *)C4SNetGetData(NULL) = 0; break;
    }
    return hnd;
}

void *increment(void *hnd, c4snet_data_t *v)
{
    ++*ints(v);
    C4SNetOut(hnd, 1, v);
    return hnd;
}

void *twice(void *hnd, int n)
{
    C4SNetOut(hnd, 1, n);
    C4SNetOut(hnd, 1, n + 1);
    return hnd;
}

/* Its last values are passed on the stack. */
void *shuffle(void *hnd, c4snet_data_t *a, c4snet_data_t *b, int t)
{
    c4snet_data_t *own = C4SNetDeepCopy(a);
    *ints(own) += t;
    C4SNetOut(hnd, 1, t, b, own, NULL, C4SNetShallowCopy(a), -t, a);
    return hnd;
}

/* It drops its own reference only after the next box may have started. */
void *relay(void *hnd, c4snet_data_t *v, int outputs)
{
    C4SNetOut(hnd, 1, C4SNetShallowCopy(v));
    while (--outputs > 0) C4SNetOut(hnd, 1, number(outputs));
    C4SNetFree(v);
    return hnd;
}

void *peek(void *hnd, c4snet_data_t *u)
{
    C4SNetOut(hnd, 1, *ints(u));
    C4SNetFree(u);
    return hnd;
}

struct work { void *hnd; c4snet_data_t *v; int leak; };

static void *emit_some(void *argument)
{
    struct work *work = (struct work *)argument;
    for (int i = 0; i < 50; i++) {
        C4SNetOut(work->hnd, 1, C4SNetShallowCopy(work->v));
        C4SNetOut(work->hnd, 1, number(*ints(work->v)));
    }
    if (work->leak) number(0);
    return NULL;
}

/* Emits 400 fields with the value of `v`, from four threads. */
void *spread(void *hnd, c4snet_data_t *v, int leak)
{
    struct work work = {hnd, v, leak};
    pthread_t threads[4];
    for (int t = 0; t < 4; t++) pthread_create(&threads[t], NULL, emit_some, &work);
    for (int t = 0; t < 4; t++) pthread_join(threads[t], NULL);
    C4SNetFree(v);
    return hnd;
}

#ifdef __cplusplus
}
#endif
