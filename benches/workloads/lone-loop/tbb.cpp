// Usage: tbb n seed [threads]
// Each round forks and joins with parallel_invoke, which is quicker than a flow
// graph with lightweight nodes and a join_node.
#include <cstdio>
#include <cstdlib>
#include <tbb/global_control.h>
#include <tbb/parallel_invoke.h>
#include "kernel.h"

int main(int argc, char **argv)
{
    if (argc < 3) return 2;
    int seed = atoi(argv[2]);
    tbb::global_control threads(tbb::global_control::max_allowed_parallelism,
                                argc > 3 ? atoi(argv[3]) : 2);
    for (int n = atoi(argv[1]); n > 0; n--) {
        int p, q;
        tbb::parallel_invoke([&] { p = refine(seed, 1); }, [&] { q = refine(seed, 2); });
        seed = refine(p ^ q, n);
    }
    printf("{<result=%d>}\n", seed);
}
