/* Reads PGM and PPM files, binary or plain, and writes binary PGM. */
#include <C4SNet.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "strip.h"

enum { MAX_SIDE = 65535 };

static void give_up(const char *path, const char *why)
{
    fprintf(stderr, "edges: %s: %s\n", path ? path : "the input", why);
    exit(1);
}

static FILE *open_picture(const char *path, const char *mode)
{
    FILE *file = path ? fopen(path, mode) : NULL;
    if (!file) give_up(path, path ? strerror(errno) : "`in` and `out` must be strings");
    return file;
}

/* The next number in decimal, after any comments. Negative if there is none. */
static int number(FILE *file)
{
    int value;
    for (char mark[2]; fscanf(file, " %1[#]", mark) == 1;)
        for (int c = 0; c != '\n' && c != EOF;) c = getc(file);
    return fscanf(file, "%9d", &value) == 1 ? value : -1;
}

/* All strips share the one image. */
void *read_image(void *hnd, c4snet_data_t *in)
{
    char *path = C4SNetGetString(in), kind[2];
    FILE *file = open_picture(path, "rb");
    if (fscanf(file, "P%1[2356]", kind) != 1) give_up(path, "it is not a PGM or PPM file");
    int plain = *kind < '4', depth = *kind == '3' || *kind == '6' ? 3 : 1;
    int width = number(file), height = number(file), white = number(file);
    if (width < 1 || width > MAX_SIDE || height < 1 || height > MAX_SIDE)
        give_up(path, "each side must have 1 to 65,535 pixels");
    if (white != 255) give_up(path, "the samples must have 8 bits, with a maximum of 255");
    getc(file);

    size_t size = (size_t)width * height * depth, found = 0;
    void *data;
    c4snet_data_t *image = C4SNetAlloc(CTYPE_uchar, size, &data);
    if (!plain) found = fread(data, 1, size, file);
    for (int sample; plain && found < size && (sample = number(file)) >= 0 && sample <= white;)
        ((unsigned char *)data)[found++] = sample;
    if (found < size) give_up(path, "pixels are missing or malformed");
    fclose(file);
    for (int top = 0; top < height; top += STRIP_ROWS)
        C4SNetOut(hnd, 1, C4SNetShallowCopy(image), width, height, depth, top);
    free(path);
    C4SNetFree(image);
    C4SNetFree(in);
    return hnd;
}

/* Strips come in order, and one at a time. */
void *write_strip(void *hnd, c4snet_data_t *strip, c4snet_data_t *out, int width, int height, int top)
{
    char *path = C4SNetGetString(out);
    FILE *file = open_picture(path, top == 0 ? "wb" : "ab");
    if (top == 0) fprintf(file, "P5\n%d %d\n255\n", width, height);
    fwrite(C4SNetGetData(strip), 1, C4SNetArraySize(strip), file);
    if (ferror(file) || fclose(file)) give_up(path, "it could not be written");
    free(path);
    C4SNetFree(strip);
    if (top + STRIP_ROWS < height) C4SNetFree(out);
    else C4SNetOut(hnd, 1, out, width, height);
    return hnd;
}
