/* Numbers the connected regions of bright pixels from 1, by flood fill. NumPy has no way to do that. */
#include <stdlib.h>
#include <string.h>

#include <C4SNet.h>

void *label(void *hnd, c4snet_data_t *image, int threshold)
{
    if (!image || C4SNetGetType(image) != CTYPE_uchar || C4SNetRank(image) != 2) {
        C4SNetFail(hnd, "the image must have two dimensions of bytes");
        C4SNetFree(image);
        return hnd;
    }
    size_t height = C4SNetExtent(image, 0), width = C4SNetExtent(image, 1), size = height * width;
    const unsigned char *pixels = C4SNetGetData(image);
    void *data;
    c4snet_data_t *regions = C4SNetAllocShaped(CTYPE_int, 2, (size_t[]){height, width}, &data);
    int *number = memset(data, 0, size * sizeof(int)), blobs = 0;
    size_t *open = malloc(size * sizeof *open);

    for (size_t seed = 0; seed < size; seed++) {
        if (pixels[seed] < threshold || number[seed]) continue;
        number[open[0] = seed] = ++blobs;
        for (size_t count = 1; count;) {
            size_t at = open[--count], x = at % width;
            /* A neighbour outside the image stands as the pixel itself, which has its number already. */
            size_t around[] = {x ? at - 1 : at, x + 1 < width ? at + 1 : at, at >= width ? at - width : at,
                               at + width < size ? at + width : at};
            for (int side = 0; side < 4; side++)
                if (pixels[around[side]] >= threshold && !number[around[side]])
                    number[open[count++] = around[side]] = blobs;
        }
    }
    free(open);
    C4SNetFree(image);
    C4SNetOut(hnd, 1, regions, blobs);
    return hnd;
}
