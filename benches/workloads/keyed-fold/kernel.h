#include "../kernel-common.h"

enum { BLOCK = 4096 };

typedef struct { int key, x; } Event;

/* The i-th event of the stream. Its key is one of `keys` scattered values, drawn at random, and is never 0. */
KERNEL Event event(int i, int keys)
{
    uint32_t draw = scramble(i);
    return (Event){(int)scramble(((uint64_t)draw * keys >> 32) + 1), (int)(scramble(draw) >> 8)};
}
