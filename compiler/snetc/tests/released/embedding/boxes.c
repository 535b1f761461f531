#include "boxes.h"

void *step(void *hnd, int n, int steps)
{
    if (n == 1) snet_emit_step_2(hnd, steps, 1);
    else        snet_emit_step_1(hnd, n % 2 ? 3 * n + 1 : n / 2, steps + 1);
    return hnd;
}
