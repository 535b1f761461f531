#include "C4SNet.h"

void *sort(void *hnd, int x)
{
    C4SNetOut(hnd, x >= 100 ? 3 : x % 2 ? 1 : 2, x);
    return hnd;
}
