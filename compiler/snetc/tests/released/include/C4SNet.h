/* The interface between S-Net and boxes written in C or C++.

   The box f((a, <t>) -> ...) is void *f(void *hnd, c4snet_data_t *a, int t), and
   returns hnd. It owns one reference to each field that it is given, and must
   emit or free it. */
#ifndef SNET_C4SNET_H
#define SNET_C4SNET_H

#include <stddef.h>

#include "type.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A field: a reference-counted scalar or array. */
typedef struct cdata c4snet_data_t;

typedef enum {
    CTYPE_uchar,
    CTYPE_char,
    CTYPE_ushort,
    CTYPE_short,
    CTYPE_uint,
    CTYPE_int,
    CTYPE_ulong,
    CTYPE_long,
    CTYPE_float,
    CTYPE_double,
    CTYPE_ldouble,
    CTYPE_pointer
} c4snet_type_t;

/* Emits a record. Variants count from 1, and the values follow in the order of
   the box's signature. Takes over one reference to each field. */
void C4SNetOut(void *hnd, int variant, ...);

/* A new field with a copy of `size` elements. Size 1 makes a scalar. */
c4snet_data_t *C4SNetCreate(c4snet_type_t type, size_t size, const void *data);

/* A new field whose elements the caller writes, at the address put in *data. */
c4snet_data_t *C4SNetAlloc(c4snet_type_t type, size_t size, void **data);

/* Drops a reference. NULL is ignored. */
void C4SNetFree(c4snet_data_t *field);

/* Adds a reference and returns `field`, which may be NULL. */
c4snet_data_t *C4SNetShallowCopy(c4snet_data_t *field);

/* An independent copy; NULL for NULL. */
c4snet_data_t *C4SNetDeepCopy(c4snet_data_t *field);

/* The elements, aligned to 16 bytes; NULL for NULL. All references see a write. */
void *C4SNetGetData(c4snet_data_t *field);
#if defined __GNUC__ && defined __OPTIMIZE__
extern __inline__ __attribute__((__gnu_inline__)) void *C4SNetGetData(c4snet_data_t *field)
{
    return field ? (char *)field + 16 : (char *)0;
}
#endif

c4snet_type_t C4SNetGetType(c4snet_data_t *field);

/* Bytes per element. */
int C4SNetSizeof(c4snet_data_t *field);

/* The number of elements: 1 for a scalar. */
size_t C4SNetArraySize(c4snet_data_t *field);

/* A NUL-ended copy of a char or unsigned char field, which the caller passes to
   free(). NULL for any other field. */
char *C4SNetGetString(c4snet_data_t *field);

/* Does nothing: the interface needs no setting up. Old programs call it. */
void C4SNetInit(int id, snet_distrib_t distribution);

#ifdef __cplusplus
}
#endif

#endif
