#include <C4SNet.h>

void *multiply(void *hnd, int n)
{
    C4SNetOut(hnd, 1, 2 * n);
    return hnd;
}
