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

void SACARGfree(SACarg *array);
void SAC_RuntimeError(const char *format, ...);
