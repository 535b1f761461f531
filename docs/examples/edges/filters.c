#include <C4SNet.h>
#include <math.h>

#include "strip.h"

typedef unsigned char pixel_t;

static int clamp(int value, int end) { return value < 0 ? 0 : value < end ? value : end - 1; }

/* Beyond the picture's border, the margin repeats the border. */
void *grey(void *hnd, c4snet_data_t *image, int width, int height, int depth, int top)
{
    const pixel_t *pixels = C4SNetGetData(image);
    int rows = height - top < STRIP_ROWS ? height - top : STRIP_ROWS;
    void *data;
    c4snet_data_t *strip = C4SNetAlloc(CTYPE_uchar, (rows + 2 * MARGIN) * (width + 2 * MARGIN), &data);
    pixel_t *next = data;
    for (int y = top - MARGIN; y < top + rows + MARGIN; y++)
        for (int x = -MARGIN; x < width + MARGIN; x++) {
            const pixel_t *p = pixels + ((size_t)clamp(y, height) * width + clamp(x, width)) * depth;
            *next++ = depth == 1 ? *p : (299 * p[0] + 587 * p[1] + 114 * p[2] + 500) / 1000;
        }
    C4SNetFree(image);
    C4SNetOut(hnd, 1, strip, width, height, top);
    return hnd;
}

/* Three pixels, `step` apart, weighted 1, 2, 1. */
static int smooth(const pixel_t *p, int step) { return p[-step] + 2 * p[0] + p[step]; }

static pixel_t gaussian(const pixel_t *p, int row)
{
    return (smooth(p - row, 1) + 2 * smooth(p, 1) + smooth(p + row, 1) + 8) / 16;
}

static pixel_t gradient(const pixel_t *p, int row)
{
    int across = smooth(p + 1, row) - smooth(p - 1, row), down = smooth(p + row, 1) - smooth(p - row, 1);
    return clamp(sqrt(across * across + down * down), 256);
}

static inline c4snet_data_t *apply(pixel_t filter(const pixel_t *, int), c4snet_data_t *strip, int row)
{
    const pixel_t *pixels = C4SNetGetData(strip);
    int rows = C4SNetArraySize(strip) / row;
    void *data;
    c4snet_data_t *result = C4SNetAlloc(CTYPE_uchar, (rows - 2) * (row - 2), &data);
    pixel_t *next = data;
    for (int y = 1; y < rows - 1; y++)
        for (int x = 1; x < row - 1; x++) *next++ = filter(pixels + y * row + x, row);
    C4SNetFree(strip);
    return result;
}

void *blur(void *hnd, c4snet_data_t *strip, int width)
{
    C4SNetOut(hnd, 1, apply(gaussian, strip, width + 2 * MARGIN), width);
    return hnd;
}

void *sobel(void *hnd, c4snet_data_t *strip, int width)
{
    C4SNetOut(hnd, 1, apply(gradient, strip, width + 2 * (MARGIN - 1)), width);
    return hnd;
}
