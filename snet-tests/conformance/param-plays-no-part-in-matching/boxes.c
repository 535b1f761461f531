#include <C4SNet.h>

void *scale(void *hnd, int level, int n, int other)
{
    C4SNetOut(hnd, 1, level * n + other);
    return hnd;
}
