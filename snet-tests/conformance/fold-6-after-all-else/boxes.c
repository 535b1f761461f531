#include "C4SNet.h"

void *twice(void *hnd, int sum)
{
    C4SNetOut(hnd, 1, 2 * sum);
    return hnd;
}
