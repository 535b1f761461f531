#include "C4SNet.h"

void *step(void *hnd, int n)
{
    if (n > 0) C4SNetOut(hnd, 1, n - 1);
    else C4SNetOut(hnd, 2, n);
    return hnd;
}
