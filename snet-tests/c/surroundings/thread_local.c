/* A box that needs 2 MB of thread-local data. */
#include <string.h>

#include "C4SNet.h"

static __thread char table[2 << 20];

void *fill(void *hnd, int n)
{
    memset(table, n, sizeof table);
    C4SNetOut(hnd, 1, ((volatile char *)table)[sizeof table - 1] + 1);
    return hnd;
}
