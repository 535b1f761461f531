// Usage: tbb keys each keep [batch [threads]]
// A parallel_pipeline. A serial source sorts `batch` updates by a hash of their
// keys into two halves, and an in-order stage for each half applies them to its
// own table. The default batch is 1.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>
#include <tbb/global_control.h>
#include <tbb/parallel_pipeline.h>
#include "kernel.h"

constexpr int TOKENS = 16, MAX_BATCH = 4096, LOOK_AHEAD = 12;
struct Update { int key, x; };
struct alignas(64) Batch { int count[2]; Update halves[2][MAX_BATCH + LOOK_AHEAD]; };
struct Entry { int key, s, left; };

static uint32_t hash(int key) { return (uint32_t)key * 0x9e3779b1u; }
static int half_of(int key) { return hash(key) >> 31; }

// Open addressing, as in sequential.c.
class Table {
    std::vector<Entry> entries;
    uint32_t mask;

public:
    explicit Table(int keys)
    {
        uint32_t size = 2;
        while (size < 2u * keys) size *= 2;
        entries.resize(size);
        mask = size - 1;
    }

    void prefetch(int key) const { __builtin_prefetch(&entries[hash(key) >> 8 & mask]); }

    Entry &find(int key)
    {
        uint32_t at = hash(key) >> 8 & mask;
        while (entries[at].key != 0 && entries[at].key != key) at = (at + 1) & mask;
        return entries[at];
    }
};

int main(int argc, char **argv)
{
    if (argc < 4) return 2;
    const int keys = atoi(argv[1]), each = atoi(argv[2]), keep = atoi(argv[3]);
    const int batch = argc > 4 ? std::clamp(atoi(argv[4]), 1, MAX_BATCH) : 1;
    tbb::global_control threads(tbb::global_control::max_allowed_parallelism,
                                argc > 5 ? atoi(argv[5]) : 2);

    int sizes[2] = {};
    for (int k = 0; k < keys; k++) sizes[half_of(key_of(k))]++;
    Table tables[2] = {Table(sizes[0]), Table(sizes[1])};
    for (int k = 0; k < keys; k++) {
        const int key = key_of(k);
        tables[half_of(key)].find(key) = {key, k, each};
    }

    using mode = tbb::filter_mode;
    std::vector<Batch> ring(TOKENS);
    size_t sent = 0;
    int next = 0, round = keys > 0 ? 0 : each;
    auto source = [&](tbb::flow_control &control) {
        Batch *b = &ring[sent++ % TOKENS];
        if (round == each) control.stop();
        int count[2] = {}, k = next, r = round;
        for (int n = 0; n < batch && r < each; n++) {
            const int key = key_of(k), half = half_of(key);
            b->halves[half][count[half]++] = {key, sample(k, r)};
            if (++k == keys) k = 0, r++;
        }
        b->count[0] = count[0], b->count[1] = count[1], next = k, round = r;
        return b;
    };
    auto apply = [&](Batch *b, int half) {
        const Update *updates = b->halves[half];
        for (int k = 0; k < b->count[half]; k++) {
            tables[half].prefetch(updates[k + LOOK_AHEAD].key);
            Entry &e = tables[half].find(updates[k].key);
            e.s = absorb(e.s, updates[k].x);
            if (--e.left == 0 && e.s % 1009 < keep) printf("{<key=%d>, <o=%d>}\n", e.key, e.s);
        }
        return b;
    };
    tbb::parallel_pipeline(
        TOKENS,
        tbb::make_filter<void, Batch *>(mode::serial_in_order, source)
            & tbb::make_filter<Batch *, Batch *>(mode::serial_in_order, [&](Batch *b) { return apply(b, 0); })
            & tbb::make_filter<Batch *, void>(mode::serial_in_order, [&](Batch *b) { apply(b, 1); }));
}
