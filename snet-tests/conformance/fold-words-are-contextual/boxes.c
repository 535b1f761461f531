#include "C4SNet.h"

void *until(void *hnd, int fold, c4snet_data_t *name)
{
    C4SNetOut(hnd, 1, fold + 1, name);
    return hnd;
}
