#include <math.h>
#include <C4SNet.h>

void *root(void *hnd, int n)
{
    if (n < 0) C4SNetFail(hnd, "%d has no root", n);
    else       C4SNetOut(hnd, 1, (int)sqrt(n));
    return hnd;
}
