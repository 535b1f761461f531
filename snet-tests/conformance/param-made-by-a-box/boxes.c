#include <C4SNet.h>

void *squares(void *hnd, int size)
{
    void *data;
    c4snet_data_t *table = C4SNetAlloc(CTYPE_int, size, &data);
    int total = 0;
    for (int i = 0; i < size; i++) total += ((int *)data)[i] = i * i;
    C4SNetOut(hnd, 1, table, total);
    return hnd;
}

void *mean(void *hnd, int total, c4snet_data_t *table)
{
    C4SNetOut(hnd, 1, total / (int)C4SNetArraySize(table));
    C4SNetFree(table);
    return hnd;
}

void *look(void *hnd, int n, c4snet_data_t *table)
{
    C4SNetOut(hnd, 1, ((int *)C4SNetGetData(table))[n], table);
    return hnd;
}
