#include "C4SNet.h"

void *step(void *hnd, double x, int n, long k)
{
  C4SNetOut(hnd, 1, k * n, x / (n + 1));
  return hnd;
}
