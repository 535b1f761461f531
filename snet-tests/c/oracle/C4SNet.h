/* The box interface as the reference interpreter provides it. */
#ifndef C4SNET_H
#define C4SNET_H

#include <stddef.h>

/* Lets a box leave out what concerns only a real runtime, such as sleeping. */
#define REFERENCE_INTERPRETER 1

typedef enum {
    CTYPE_uchar, CTYPE_char, CTYPE_ushort, CTYPE_short, CTYPE_uint, CTYPE_int,
    CTYPE_ulong, CTYPE_long, CTYPE_float, CTYPE_double, CTYPE_ldouble, CTYPE_pointer
} c4snet_type_t;

typedef struct cdata c4snet_data_t;

void C4SNetOut(void *hnd, int variant, ...);
void C4SNetFail(void *hnd, const char *format, ...);
c4snet_data_t *C4SNetCreate(c4snet_type_t type, size_t size, const void *data);
c4snet_data_t *C4SNetString(const char *text, size_t length);
c4snet_data_t *C4SNetAlloc(c4snet_type_t type, size_t size, void **data);
void C4SNetFree(c4snet_data_t *field);
c4snet_data_t *C4SNetShallowCopy(c4snet_data_t *field);
c4snet_data_t *C4SNetDeepCopy(c4snet_data_t *field);
void *C4SNetGetData(c4snet_data_t *field);
c4snet_type_t C4SNetGetType(c4snet_data_t *field);
int C4SNetSizeof(c4snet_data_t *field);
size_t C4SNetArraySize(c4snet_data_t *field);
char *C4SNetGetString(c4snet_data_t *field);

#endif
