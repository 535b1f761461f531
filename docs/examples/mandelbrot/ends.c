#include <C4SNet.h>

enum { BAND_ROWS = 4 };

/* Emits the real and the imaginary part of each point, for a band of rows at a time. */
void *cut(void *hnd, int width, int height)
{
    for (int top = 0; width > 0 && top < height; top += BAND_ROWS) {
        int rows = height - top < BAND_ROWS ? height - top : BAND_ROWS;
        double *part;
        c4snet_data_t *points = C4SNetAllocShaped(CTYPE_double, 3, (size_t[]){rows, width, 2}, (void **)&part);
        for (int row = top; row < top + rows; row++) {
            for (int column = 0; column < width; column++) {
                *part++ = -2.1 + 2.8 * (column + 0.5) / width;
                *part++ = -1.2 + 2.4 * (row + 0.5) / height;
            }
        }
        C4SNetOut(hnd, 1, points);
    }
    return hnd;
}

void *print(void *hnd, c4snet_data_t *picture)
{
    size_t rows = C4SNetExtent(picture, 0), width = C4SNetExtent(picture, 1);
    const char *cells = C4SNetGetData(picture);
    for (size_t row = 0; row < rows; row++) C4SNetOut(hnd, 1, C4SNetString(cells + row * width, width));
    C4SNetFree(picture);
    return hnd;
}
