/* What the stand-in's modules and its runtime share. As in SaC, the count lies in a descriptor and is not atomic. */
#include <stdlib.h>
#include <string.h>

#include "sacinterface.h"

typedef int bool;

struct descriptor {
    int count, rank, extents[4];
};

struct SACarg {
    struct descriptor *descriptor;
    void *elements;
    int type;
};

void SACARGwrapInt(void *result, void *result_descriptor, void *elements, struct descriptor *descriptor);
void SACARGwrapBool(void *result, void *result_descriptor, void *elements, struct descriptor *descriptor);
bool SACARGisBool(SACarg *array);
void SACARGfree(SACarg *array);
void SAC_RuntimeError(const char *format, ...);
