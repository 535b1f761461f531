/* The boxes of random networks; src/random/generate/boxes.rs has their signatures. A box name
   stands for one signature in a file, so each has eight copies. All fields are int scalars. */
#include "C4SNet.h"

#define BOX(name, ...) MAPPING(name, , __VA_ARGS__)
#define MAPPING(name, suffix, ...) \
    COPY(name##0##suffix, __VA_ARGS__) COPY(name##1##suffix, __VA_ARGS__) \
    COPY(name##2##suffix, __VA_ARGS__) COPY(name##3##suffix, __VA_ARGS__) \
    COPY(name##4##suffix, __VA_ARGS__) COPY(name##5##suffix, __VA_ARGS__) \
    COPY(name##6##suffix, __VA_ARGS__) COPY(name##7##suffix, __VA_ARGS__)
#define COPY(name, parameters, ...) void *name parameters { __VA_ARGS__; return hnd; }

static c4snet_data_t *field(int value) { return C4SNetCreate(CTYPE_int, 1, &value); }

static int take(c4snet_data_t *field)
{
    int value = *(int *)C4SNetGetData(field);
    C4SNetFree(field);
    return value;
}

static int mix(unsigned a, unsigned b) { return (int)((a * 31 + b * 7 + 3) % 23) - 5; }

BOX(seed, (void *hnd), C4SNetOut(hnd, 1, 7))
BOX(seeds, (void *hnd), C4SNetOut(hnd, 1, 1); C4SNetOut(hnd, 2, field(2)); C4SNetOut(hnd, 1, 3))
BOX(make, (void *hnd), C4SNetOut(hnd, 1, field(11)))
BOX(monitor, (void *hnd), C4SNetOut(hnd, 1))
BOX(change, (void *hnd, int t), C4SNetOut(hnd, 1, mix(t, 1)))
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
