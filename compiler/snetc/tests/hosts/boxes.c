#include <C4SNet.h>

#ifdef __cplusplus
extern "C" {
#endif

void *scale(void *hnd, c4snet_data_t *v, int by)
{
    *(int *)C4SNetGetData(v) *= by;
    C4SNetOut(hnd, 1, v);
    return hnd;
}

void *flood(void *hnd, int count)
{
    for (int i = 0; i < count; i++) C4SNetOut(hnd, 1, C4SNetCreate(CTYPE_int, 1, &i), i);
    return hnd;
}

void *echo(void *hnd, int variant)
{
    C4SNetOut(hnd, variant, 1);
    return hnd;
}

#ifdef __cplusplus
}
#endif
