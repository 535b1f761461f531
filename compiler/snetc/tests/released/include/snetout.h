/* The raw interface between S-Net and boxes written in C or C++.

   The box f((a, <t>) -> ...) is snet_handle_t *f(snet_handle_t *handle, T *a, int t),
   for any type T, and returns handle. A pointer that it is given lasts until it returns. */
#ifndef SNET_SNETOUT_H
#define SNET_SNETOUT_H

#include <stdarg.h>

typedef struct snet_handle snet_handle_t;

/* Not for boxes to look into. */
struct snet_handle {
    void (*emit)(snet_handle_t *handle, int variant, va_list *values);
};

/* Emits a record. Variants count from 1, and the values follow in the order of
   the box's signature. A pointer that the box was given passes its field on. Any
   other travels as it is, and what it points to remains the box code's to free. */
static __inline__ void snetout(snet_handle_t *handle, int variant, ...)
{
    va_list values;
    va_start(values, variant);
    handle->emit(handle, variant, &values);
    va_end(values);
}

#endif
