/* The boxes of random networks that every target can run. src/random/generate has their
   signatures. All fields but those of `initial` are int scalars or arrays. */
#include "common.h"

static c4snet_data_t *field(int value) { return C4SNetCreate(CTYPE_int, 1, &value); }

/* Frees the field. The result depends on every element, and for a scalar it is the value. */
static int take(c4snet_data_t *field)
{
    const int *elements = C4SNetGetData(field);
    unsigned value = 0;
    for (size_t i = 0, size = C4SNetArraySize(field); i < size; i++) value = value * 3 + elements[i];
    C4SNetFree(field);
    return (int)value;
}

/* The longest is too large for the runtime's caches of small blocks. */
static c4snet_data_t *array(int value)
{
    static const size_t sizes[] = {2, 3, 4, 5, 9, 2, 17, 70};
    void *data;
    c4snet_data_t *field = C4SNetAlloc(CTYPE_int, sizes[value & 7], &data);
    for (size_t i = 0; i < sizes[value & 7]; i++) ((int *)data)[i] = mix(value, i);
    return field;
}

/* Frees the field, which other records may share, and returns a changed copy. */
static c4snet_data_t *changed(c4snet_data_t *field, int value)
{
    c4snet_data_t *copy = C4SNetDeepCopy(field);
    int *element = (int *)C4SNetGetData(copy) + (unsigned)value % C4SNetArraySize(copy);
    *element = mix(take(field), value);
    return copy;
}

BOX(seed, (void *hnd), C4SNetOut(hnd, 1, 7))
BOX(seeds, (void *hnd), C4SNetOut(hnd, 1, 1); C4SNetOut(hnd, 2, field(2)); C4SNetOut(hnd, 1, 3))
BOX(make, (void *hnd), C4SNetOut(hnd, 1, field(11)))
BOX(monitor, (void *hnd), C4SNetOut(hnd, 1))
BOX(change, (void *hnd, int t), C4SNetOut(hnd, 1, mix(t, 1)))
BOX(thin, (void *hnd, int t), if (t % 5) C4SNetOut(hnd, 1, mix(t, 6)))
BOX(both, (void *hnd, int t, int u), C4SNetOut(hnd, 1, mix(t, u), mix(u, 3)))
BOX(fan, (void *hnd, int t), for (int i = 0; i < (int)((t + 1u) & 3); i++) C4SNetOut(hnd, 1, mix(t, i)))
BOX(sort, (void *hnd, int t, int u), if (t < u) C4SNetOut(hnd, 1, t); else C4SNetOut(hnd, 2, u, t))
BOX(step, (void *hnd, int t, int u), C4SNetOut(hnd, 1, mix(t, u)); C4SNetOut(hnd, 2, t ^ u))
MAPPING(either, _1, (void *hnd, int t), C4SNetOut(hnd, 1, mix(t, 2)))
MAPPING(either, _2, (void *hnd, int t, int u),
    if (t & 1) C4SNetOut(hnd, 1, mix(t, u), u); else C4SNetOut(hnd, 2, field(u)))
BOX(wrap, (void *hnd, int t), C4SNetOut(hnd, 1, field(t)))
BOX(unwrap, (void *hnd, c4snet_data_t *f), C4SNetOut(hnd, 1, take(f)))
BOX(blend, (void *hnd, c4snet_data_t *f, c4snet_data_t *g), C4SNetOut(hnd, 1, field(mix(take(f), take(g)))))
BOX(share, (void *hnd, c4snet_data_t *f, int t),
    C4SNetOut(hnd, 1, C4SNetShallowCopy(f), t, C4SNetShallowCopy(f));
    if (t & 1) C4SNetOut(hnd, 2, f); else C4SNetFree(f))
BOX(spread, (void *hnd, int t), C4SNetOut(hnd, 1, array(t)))
BOX(amend, (void *hnd, c4snet_data_t *f, int t), C4SNetOut(hnd, 1, changed(f, t)))

/* On a long and a double. Processors differ in their NaNs, so these make none. */
static double damped(double x, long k) { return x > -1e9 && x < 1e9 ? x * 0.75 + (k & 7) : 0.25; }
BOX(scale, (void *hnd, long k, double x), C4SNetOut(hnd, 1, damped(x, k), (long)(k * 6364136223846793005ul + 1)))
BOX(twice, (void *hnd, long k, double x), C4SNetOut(hnd, 1, k, x); if (k & 1) C4SNetOut(hnd, 1, k >> 33, damped(x, 1)))
BOX(initial, (void *hnd, c4snet_data_t *word),
    c4snet_data_t *first = C4SNetString(C4SNetGetData(word), C4SNetArraySize(word) > 0);
    C4SNetFree(word);
    C4SNetOut(hnd, 1, first))

/* Like `step`, these take a state and an item. Variant 1 is the next state, and 2 is an output. */
BOX(around, (void *hnd, int t, int u),
    if (u & 1) C4SNetOut(hnd, 2, t);
    C4SNetOut(hnd, 1, mix(t, u));
    if (u & 2) C4SNetOut(hnd, 2, mix(u, t)))
BOX(finish, (void *hnd, int t, int u), C4SNetOut(hnd, 2, t ^ u); if (mix(u, t)) C4SNetOut(hnd, 1, mix(t, u)))
BOX(breed, (void *hnd, int t, int u),
    C4SNetOut(hnd, 1, mix(t, u));
    C4SNetOut(hnd, 2, t ^ u);
    if (mix(u, t) < -2) C4SNetOut(hnd, 1, mix(u, t)))
BOX(hoard, (void *hnd, c4snet_data_t *f, int u),
    C4SNetOut(hnd, 2, take(C4SNetShallowCopy(f)));
    C4SNetOut(hnd, 1, changed(f, u)))

/* Its signature has one variant. */
BOX(stumble, (void *hnd, int t), C4SNetOut(hnd, t ? 1 : 2, t))

/* These fail for 0: in place of their output, and after it. */
BOX(balk, (void *hnd, int t), if (t) C4SNetOut(hnd, 1, t); else C4SNetFail(hnd, "it got %d", t))
BOX(regret, (void *hnd, int t), C4SNetOut(hnd, 1, t); if (!t) C4SNetFail(hnd, "it gave %d", t))
