#include <C4SNet.h>
#include <math.h>
#include <stdint.h>

void *number(void *hnd, int trials)
{
    for (int trial = 0; trial < trials; trial++) C4SNetOut(hnd, 1, trial);
    return hnd;
}

/* A value from `low` to `high` that depends only on `key`, so that a trial can be repeated alone. */
static int uniform(uint64_t key, int low, int high)
{
    key = (key + 1) * 0x9e3779b97f4a7c15u;
    key = (key ^ key >> 32) * 0xd6e8feb86659fd93u;
    return low + (key >> 32) % (high - low + 1);
}

/* The stiffness is in N/m, and the damping in N s/m. */
void *draw(void *hnd, int trial, int seed)
{
    uint64_t key = 3 * (((uint64_t)seed << 32) + trial);
    C4SNetOut(hnd, 1, trial, uniform(key, 800, 1200), uniform(key + 1, 80, 120), uniform(key + 2, 5, 17));
    return hnd;
}

void *period(void *hnd, int grams, int stiffness, int damping)
{
    double mass = grams / 1000.0;
    int excess = 4 * stiffness * grams - 1000 * damping * damping;
    if (excess <= 0) C4SNetFail(hnd, "the spring is damped too much to swing");
    else C4SNetOut(hnd, 1, (int)(4000 * 3.141592653589793 * mass / sqrt(excess / 1000.0)));
    return hnd;
}
