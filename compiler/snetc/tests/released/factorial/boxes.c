#include <C4SNet.h>

/* Inputs are ints. Products are unsigned longs, which hold up to 20! and then wrap. */
static int take_int(c4snet_data_t *field)
{
    int value = *(int *)C4SNetGetData(field);
    C4SNetFree(field);
    return value;
}

static c4snet_data_t *make_int(int value) { return C4SNetCreate(CTYPE_int, 1, &value); }

static c4snet_data_t *make_product(unsigned long value)
{
    return C4SNetCreate(CTYPE_ulong, 1, &value);
}

void *one(void *hnd, c4snet_data_t *x)
{
    C4SNetOut(hnd, 1, x, make_product(1));
    return hnd;
}

void *leq(void *hnd, c4snet_data_t *x)
{
    C4SNetOut(hnd, 1, x, make_int(*(int *)C4SNetGetData(x) <= 1));
    return hnd;
}

/* The box `if`. */
void *if_(void *hnd, c4snet_data_t *p)
{
    C4SNetOut(hnd, take_int(p) ? 1 : 2, 0);
    return hnd;
}

void *dec(void *hnd, c4snet_data_t *x)
{
    C4SNetOut(hnd, 1, make_int(take_int(x) - 1));
    return hnd;
}

void *mult(void *hnd, c4snet_data_t *x, c4snet_data_t *r)
{
    C4SNetOut(hnd, 1, make_product(take_int(x) * *(unsigned long *)C4SNetGetData(r)));
    C4SNetFree(r);
    return hnd;
}
