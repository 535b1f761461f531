/* Stands in for libsac. It is a shared library, and frees the elements of arrays. */
#include "sac.h"

#define NUMBER(Name) Name,
enum { ALL_TYPES(NUMBER) };

static SACarg *make(int type, void *elements, int rank, int *extents)
{
    struct descriptor *descriptor = malloc(sizeof *descriptor);
    *descriptor = (struct descriptor){0, rank, {0}};
    for (int axis = 0; axis < rank; axis++) descriptor->extents[axis] = extents[axis];
    return SACARGnewReference(&(SACarg){descriptor, elements, type});
}

#define DEFINE(Name) \
    bool SACARGis##Name(SACarg *array) { return array->type == Name; } \
    void SACARGwrap##Name(void *result, void *unused, void *elements, struct descriptor *descriptor) \
    { \
        *(SACarg **)result = SACARGnewReference(&(SACarg){descriptor, elements, Name}), (void)unused; \
    } \
    SACarg *SACARGconvertFrom##Name##PointerVect(void *elements, int rank, int *extents) { return make(Name, elements, rank, extents); }
ALL_TYPES(DEFINE)

#define SCALAR(Name, type) \
    SACarg *SACARGconvertFrom##Name##Scalar(type value) { return make(Name, memcpy(malloc(sizeof value), &value, sizeof value), 0, NULL); }
SCALAR(Int, int) SCALAR(Long, long) SCALAR(Double, double)

SACarg *SACARGconvertFromVoidPointer(int type, void *object) { return make(type, object, 0, NULL); }
int SACARGgetBasetype(SACarg *array) { return array->type; }
int SACARGgetDim(SACarg *array) { return array->descriptor->rank; }
int SACARGgetShape(SACarg *array, int axis) { return array->descriptor->extents[axis]; }

void *SACARGconvertToVoidPointer(int type, SACarg *array)
{
    void *object = type == array->type ? array->elements : NULL;
    array->elements = NULL;
    SACARGfree(array);
    return object;
}

SACarg *SACARGnewReference(SACarg *array)
{
    array->descriptor->count++;
    return memcpy(malloc(sizeof *array), array, sizeof *array);
}

void SACARGfree(SACarg *array)
{
    if (--array->descriptor->count == 0) free(array->elements), free(array->descriptor);
    free(array);
}
