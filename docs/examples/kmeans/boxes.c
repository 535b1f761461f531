#include <C4SNet.h>
#include <math.h>
#include <stdint.h>

enum { BLOCK = 1024, MAX_CENTRES = 64 };

typedef struct { double x, y; } Point;

static int count(c4snet_data_t *points) { return C4SNetArraySize(points) / 2; }

static double squared_distance(Point a, Point b) { return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y); }

/* A value between -50 and 50 that depends only on `key`. */
static double noise(uint64_t key)
{
    key = (key + 1) * 0x9e3779b97f4a7c15u;
    key = (key ^ key >> 32) * 0xd6e8feb86659fd93u;
    return (key >> 44) * (100.0 / (1 << 20)) - 50;
}

/* Makes n points in k square clouds around (0, 0), (100, 100), (200, 0) and so on. All centres start in the first. */
void *scatter(void *hnd, int n, int k)
{
    if (k < 1 || k > MAX_CENTRES || n < k * k) {
        C4SNetFail(hnd, "<k> must be from 1 to %d, and <n> at least its square", MAX_CENTRES);
        return hnd;
    }
    void *data, *centre_data;
    c4snet_data_t *points = C4SNetAlloc(CTYPE_double, 2L * n, &data);
    c4snet_data_t *centres = C4SNetAlloc(CTYPE_double, 2L * k, &centre_data);
    Point *point = data, *centre = centre_data;
    for (int i = 0; i < n; i++) point[i] = (Point){i % k * 100 + noise(2L * i), i % k % 2 * 100 + noise(2L * i + 1)};
    for (int c = 0; c < k; c++) centre[c] = point[c * k];
    C4SNetOut(hnd, 1, points, centres);
    return hnd;
}

void *deal(void *hnd, c4snet_data_t *points)
{
    for (int from = 0, n = count(points); from < n; from += BLOCK)
        C4SNetOut(hnd, 1, C4SNetShallowCopy(points), from, n - from < BLOCK ? n : from + BLOCK);
    C4SNetFree(points);
    return hnd;
}

/* Emits, for each centre, the sum and the number of the block's points that are nearest to it. */
void *assign(void *hnd, c4snet_data_t *points, c4snet_data_t *centres, int from, int to)
{
    const Point *point = C4SNetGetData(points), *centre = C4SNetGetData(centres);
    Point sum[MAX_CENTRES] = {{0, 0}};
    int size[MAX_CENTRES] = {0}, k = count(centres);
    for (int i = from; i < to; i++) {
        int best = 0;
        for (int c = 1; c < k; c++)
            if (squared_distance(point[i], centre[c]) < squared_distance(point[i], centre[best])) best = c;
        sum[best].x += point[i].x;
        sum[best].y += point[i].y;
        size[best]++;
    }
    for (int c = 0; c < k; c++)
        if (size[c]) C4SNetOut(hnd, 1, C4SNetShallowCopy(points), C4SNetShallowCopy(centres), c, sum[c].x, sum[c].y, size[c]);
    C4SNetFree(points);
    C4SNetFree(centres);
    return hnd;
}

/* `centres` is part of a fold's state, so it may be changed in place. */
void *move(void *hnd, c4snet_data_t *centres, int cluster, double sx, double sy, int size, int moved)
{
    Point *centre = (Point *)C4SNetGetData(centres) + cluster, mean = {sx / size, sy / size};
    moved += mean.x != centre->x || mean.y != centre->y;
    *centre = mean;
    C4SNetOut(hnd, 1, centres, moved);
    return hnd;
}

void *report(void *hnd, c4snet_data_t *centres)
{
    const Point *centre = C4SNetGetData(centres);
    for (int c = 0; c < count(centres); c++) C4SNetOut(hnd, 1, (int)lround(centre[c].x), (int)lround(centre[c].y));
    C4SNetFree(centres);
    return hnd;
}
