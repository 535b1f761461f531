#include <snetout.h>
#include <stdlib.h>

typedef struct {
    int first, second;
} mytype_t;

/* Figure 1 of the design paper. */
snet_handle_t *foo( snet_handle_t *handle,
                    int *a, mytype_t *b, int t)
{
    /* some computation on a, b and t */
    snetout( handle, 1, a, b);
    /* some computation */
    snetout( handle, 2, t);
    return( handle);
}

snet_handle_t *pack(snet_handle_t *handle, int n)
{
    mytype_t *pair = malloc(sizeof *pair);
    *pair = (mytype_t){n, -n};
    snetout(handle, 1, pair, NULL);
    return handle;
}

snet_handle_t *unpack(snet_handle_t *handle, mytype_t *pair, void *nothing)
{
    snetout(handle, 1, pair->first - pair->second, nothing == NULL);
    free(pair);
    return handle;
}

/* Named like a function of the C library. */
snet_handle_t *link(snet_handle_t *handle, int *a, int *unused)
{
    (void)unused;
    ++*a;
    snetout(handle, 1, a, a);
    return handle;
}

snet_handle_t *wrong(snet_handle_t *handle, int *a)
{
    snetout(handle, 2, a);
    return handle;
}
