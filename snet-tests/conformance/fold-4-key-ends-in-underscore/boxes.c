#include "C4SNet.h"

void *zero(void *hnd)
{
    C4SNetOut(hnd, 1, 0);
    return hnd;
}
