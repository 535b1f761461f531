#include "C4SNet.h"

void *total(void *hnd, c4snet_data_t *samples)
{
  const int *values = C4SNetGetData(samples);
  int sum = 0;
  for (size_t i = 0; i < C4SNetArraySize(samples); i++) sum += values[i];
  C4SNetFree(samples);
  C4SNetOut(hnd, 1, sum);
  return hnd;
}
