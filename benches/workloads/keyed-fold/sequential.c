/* Usage: sequential n keys
   The states lie in an open-addressed table, since a stream's keys are not known to be dense. It has its final
   size from the start. */
#include <stdio.h>
#include <stdlib.h>
#include "kernel.h"

typedef struct { int key, count; long sum; } Entry;

int main(int argc, char **argv)
{
    if (argc != 3) return 2;
    int n = atoi(argv[1]), keys = atoi(argv[2]), bits = 1;
    while (1u << bits < 2u * keys) bits++;
    uint32_t mask = (1u << bits) - 1;
    Entry *table = calloc(mask + 1ul, sizeof *table);
    if (!table) return 1;
    for (int i = 0; i < n; i++) {
        Event e = event(i, keys);
        uint32_t at = (uint32_t)e.key * 0x9e3779b1u >> (32 - bits);
        while (table[at].key != e.key && table[at].key != 0) at = (at + 1) & mask;
        table[at] = (Entry){e.key, table[at].count + 1, table[at].sum + e.x};
    }
    for (Entry *e = table; e <= table + mask; e++)
        if (e->key != 0 && e->sum % 1009 == 0) printf("{<count=%d>, <key=%d>, <sum=%ld>}\n", e->count, e->key, e->sum);
    free(table);
    return 0;
}
