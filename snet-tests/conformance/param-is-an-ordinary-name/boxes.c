#include <C4SNet.h>

void *param(void *hnd, c4snet_data_t *field, int tag)
{
    C4SNetOut(hnd, 1, tag + *(int *)C4SNetGetData(field));
    C4SNetFree(field);
    return hnd;
}
