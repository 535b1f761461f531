/* Usage: sequential n keep */
#include <stdio.h>
#include <stdlib.h>
#include "../box-pipeline/kernel.h"

int main(int argc, char **argv)
{
    if (argc != 3) return 2;
    int n = atoi(argv[1]), keep = atoi(argv[2]);
    for (int i = 0; i < n; i++) {
        uint32_t v[WORDS];
        double h = i;
        fill(v, i);
        for (int stage = 1; stage <= STAGES; stage++) h = stir(v, (int)h, stage);
        int sum = digest(v, (int)h, i % 251, i / 251);
        if (wanted(sum, keep)) printf("{<i=%.1f>, <sum=%.1f>}\n", (double)i, (double)sum);
    }
    return 0;
}
