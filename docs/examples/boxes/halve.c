#include <C4SNet.h>

void *halve(void *hnd, c4snet_data_t *v, int n)
{
    double *x = C4SNetGetData(v);
    for (size_t i = 0; i < C4SNetArraySize(v); i++) x[i] /= 2;
    if (n > 1) C4SNetOut(hnd, 1, v, n - 1);
    else       C4SNetOut(hnd, 2, v, 1);
    return hnd;
}
