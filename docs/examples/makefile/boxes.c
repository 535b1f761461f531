#include <C4SNet.h>

void *multiply(void *hnd, int n)
{
    C4SNetOut(hnd, 1, n * n);
    return hnd;
}
