/* C4SNet for the reference interpreter, which calls one box at a time. */
#include "C4SNet.h"
#include "snetout.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* Both structs have twins in src/interpreter/boxes.rs. */
struct cdata {
    int type, array;
    size_t references, length;
    void *bytes;
};

struct handle {
    /* Starts a record. Each of these says what it wants next: 'i'nt, 'l'ong, 'd'ouble, 'f'ield, or 0 for nothing. */
    int (*begin)(void *hnd, int variant);
    int (*tag)(void *hnd, long value);
    int (*field)(void *hnd, const struct cdata *value);
    void (*fail)(void *hnd);
    /* The fields that a raw box has pointers into, and then NULL. */
    const struct cdata *lent[];
};

static const size_t sizes[] = {
    1, 1, sizeof(short), sizeof(short), sizeof(int), sizeof(int), sizeof(long), sizeof(long),
    sizeof(float), sizeof(double), sizeof(long double), sizeof(void *),
};

/* A double as its bits. */
static long next_tag(int wanted, va_list *values)
{
    union { double value; long bits; } both;
    if (wanted != 'd') return wanted == 'l' ? va_arg(*values, long) : va_arg(*values, int);
    both.value = va_arg(*values, double);
    return both.bits;
}

void C4SNetOut(void *hnd, int variant, ...)
{
    const struct handle *handle = hnd;
    va_list values;
    va_start(values, variant);
    for (int wanted = handle->begin(hnd, variant); wanted;) {
        if (wanted != 'f') {
            wanted = handle->tag(hnd, next_tag(wanted, &values));
        } else {
            c4snet_data_t *field = va_arg(values, c4snet_data_t *);
            wanted = handle->field(hnd, field);
            C4SNetFree(field);
        }
    }
    va_end(values);
}

/* The interpreter counts failures, and has no use for their text. */
void C4SNetFail(void *hnd, const char *format, ...)
{
    (void)format;
    ((const struct handle *)hnd)->fail(hnd);
}

/* A pointer that the box was not given finds NULL, which the interpreter refuses. */
void snetout(snet_handle_t *hnd, int variant, ...)
{
    const struct handle *handle = (const struct handle *)hnd;
    va_list values;
    va_start(values, variant);
    for (int wanted = handle->begin(hnd, variant); wanted;) {
        if (wanted != 'f') {
            wanted = handle->tag(hnd, next_tag(wanted, &values));
        } else {
            const void *pointer = va_arg(values, void *);
            const struct cdata *const *field = handle->lent;
            while (*field && (*field)->bytes != pointer) field++;
            wanted = handle->field(hnd, *field);
        }
    }
    va_end(values);
}

/* The interpreter makes a box's arguments with this. */
c4snet_data_t *C4SNetDeepCopy(c4snet_data_t *field)
{
    c4snet_data_t *copy = malloc(sizeof *copy);
    *copy = (struct cdata){field->type, field->array, 1, field->length, calloc(field->length + 1, 1)};
    if (field->bytes) memcpy(copy->bytes, field->bytes, field->length);
    return copy;
}

c4snet_data_t *C4SNetCreate(c4snet_type_t type, size_t size, const void *data)
{
    return C4SNetDeepCopy(&(struct cdata){type, size != 1, 1, size * sizes[type], (void *)data});
}

c4snet_data_t *C4SNetString(const char *text, size_t length)
{
    return C4SNetDeepCopy(&(struct cdata){CTYPE_char, 1, 1, length, (void *)text});
}

c4snet_data_t *C4SNetAlloc(c4snet_type_t type, size_t size, void **data)
{
    c4snet_data_t *field = C4SNetCreate(type, size, NULL);
    *data = field->bytes;
    return field;
}

void C4SNetFree(c4snet_data_t *field)
{
    if (!field || --field->references) return;
    free(field->bytes);
    free(field);
}

c4snet_data_t *C4SNetShallowCopy(c4snet_data_t *field)
{
    field->references++;
    return field;
}

void *C4SNetGetData(c4snet_data_t *field) { return field->bytes; }
c4snet_type_t C4SNetGetType(c4snet_data_t *field) { return field->type; }
int C4SNetSizeof(c4snet_data_t *field) { return sizes[field->type]; }
size_t C4SNetArraySize(c4snet_data_t *field) { return field->length / sizes[field->type]; }
char *C4SNetGetString(c4snet_data_t *field) { return strndup(field->bytes, field->length); }
