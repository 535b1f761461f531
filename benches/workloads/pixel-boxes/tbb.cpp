// Usage: tbb n keep [batch [threads]]
// A parallel_for whose body does all stages for `batch` pixels in one loop,
// which is vectorised with AVX2 where the processor has it. Unlike the S-Net
// program it has no serial source and keeps no order. The default batch is 1.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#pragma GCC optimize("O3")
#include "kernel.h"

constexpr int MAX_BATCH = 1024;

// Returns the least of the sums.
__attribute__((target_clones("avx2", "default"), flatten))
static int render(int first, int count, int *sums)
{
    int least = INT32_MAX;
    for (int k = 0; k < count; k++) {
        const int i = first + k;
        triple t = colour(i);
        t = balanced(t.a, t.b, t.c);
        t = yuv(t.a, t.b, t.c);
        const int y = curved(t.a) + 40;
        t = rgb(y < 4095 ? y : 4095, saturated(t.b), saturated(t.c));
        sums[k] = summed(i, dithered(t.a, i, 0), dithered(t.b, i, 4), dithered(t.c, i, 8));
        least = sums[k] < least ? sums[k] : least;
    }
    return least;
}

int main(int argc, char **argv)
{
    if (argc < 3) return 2;
    const int n = atoi(argv[1]), keep = atoi(argv[2]);
    const int batch = argc > 3 ? std::clamp(atoi(argv[3]), 1, MAX_BATCH) : 1;
    tbb::global_control threads(tbb::global_control::max_allowed_parallelism,
                                argc > 4 ? atoi(argv[4]) : 2);
    tbb::parallel_for(tbb::blocked_range<int>(0, n, 16384), [=](tbb::blocked_range<int> part) {
        int sums[MAX_BATCH];
        for (int first = part.begin(); first < part.end(); first += batch) {
            const int count = std::min(batch, part.end() - first);
            if (render(first, count, sums) >= keep) continue;
            for (int k = 0; k < count; k++)
                if (sums[k] < keep) printf("{<i=%d>, <sum=%d>}\n", first + k, sums[k]);
        }
    });
}
