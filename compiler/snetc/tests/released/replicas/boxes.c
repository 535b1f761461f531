#include <snetout.h>
#include <stdlib.h>

/* The number lives in memory of our own, from `start` until D lets go of it. */
typedef struct {
    long value;
} number_t;

snet_handle_t *start(snet_handle_t *handle, int i)
{
    if (i <= 1) {
        snetout(handle, 3, 0, i, 0);
        return handle;
    }
    number_t *number = malloc(sizeof *number);
    number->value = i;
    snetout(handle, i % 2 ? 1 : 2, number, i, 0);
    return handle;
}

snet_handle_t *A(snet_handle_t *handle, number_t *odd)
{
    odd->value *= 3;
    snetout(handle, 1, odd);
    return handle;
}

snet_handle_t *B(snet_handle_t *handle, number_t *tripled, int steps)
{
    tripled->value += 1;
    snetout(handle, 1, tripled, steps + 1);
    return handle;
}

snet_handle_t *C(snet_handle_t *handle, number_t *even)
{
    even->value /= 2;
    snetout(handle, 1, even);
    return handle;
}

snet_handle_t *D(snet_handle_t *handle, number_t *halved, int steps)
{
    if (halved->value == 1) {
        free(halved);
        snetout(handle, 3, 0, steps + 1);
    } else {
        snetout(handle, halved->value % 2 ? 1 : 2, halved, steps + 1);
    }
    return handle;
}
