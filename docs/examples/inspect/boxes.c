#include <C4SNet.h>

void *price(void *hnd, c4snet_data_t *items)
{
    const int *prices = C4SNetGetData(items);
    int total = 0;
    for (size_t i = 0; i < C4SNetArraySize(items); i++) total += prices[i];
    C4SNetFree(items);
    C4SNetOut(hnd, 1, total);
    return hnd;
}

void *sign(void *hnd, int id, int total, int paid)
{
    unsigned hash = id;
    for (int round = 0; round < 20000; round++) hash = (hash ^ hash >> 13) * 2654435761u + total;
    C4SNetOut(hnd, 1, id, total - paid, (int)(hash >> 16));
    return hnd;
}
