/* Usage: sequential jobs turns skew */
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    if (argc != 4) return 2;
    int jobs = atoi(argv[1]), turns = atoi(argv[2]), skew = atoi(argv[3]);
    for (int job = 0; job < jobs; job++) {
        unsigned x = job + 1;
        for (int left = skew > 1 && job * 0x9e3779b1u >> 26 == 0 ? turns * skew : turns; left > 0; left--) {
            x ^= x << 13;
            x ^= x >> 17;
            x ^= x << 5;
        }
        if ((x >> 1) % 1009 == 0) printf("{<job=%d>, <result=%u>}\n", job, x >> 1);
    }
    return 0;
}
