/* Matrix Market files to tiles and back. `M` is a whole matrix of doubles, row by row. */
#include <C4SNet.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_ORDER = 20000 };

static void give_up(const char *path, const char *why)
{
    fprintf(stderr, "cholesky: %s: %s\n", path ? path : "the input", why);
    exit(1);
}

static FILE *open_file(const char *path, const char *mode)
{
    if (!path) give_up(path, "`in` and `out` must be strings");
    FILE *file = fopen(path, mode);
    if (!file) give_up(path, strerror(errno));
    return file;
}

static int order_of(c4snet_data_t *M) { return lround(sqrt(C4SNetArraySize(M))); }

/* Fills in the lower triangle only. */
static c4snet_data_t *parse(const char *path)
{
    FILE *file = open_file(path, "r");
    char layout[16], numbers[16], symmetry[16];
    if (fscanf(file, "%%%%MatrixMarket %*s %15s %15s %15s", layout, numbers, symmetry) != 3)
        give_up(path, "it does not start with a `%%MatrixMarket` line");
    int sparse = !strcasecmp(layout, "coordinate");
    if (strcasecmp(symmetry, "symmetric") || (strcasecmp(numbers, "real") && strcasecmp(numbers, "integer")))
        give_up(path, "the matrix must be `real symmetric` or `integer symmetric`");
    for (char mark[2]; fscanf(file, " %1[%]", mark) == 1;)
        for (int c = 0; c != '\n' && c != EOF;) c = getc(file);

    int order, columns, entries = 0;
    if (fscanf(file, "%d %d", &order, &columns) != 2 || (sparse && fscanf(file, "%d", &entries) != 1))
        give_up(path, "the size is missing");
    if (order != columns || order < 1 || order > MAX_ORDER)
        give_up(path, "the matrix must be square, with 1 to 20,000 rows");
    void *data;
    c4snet_data_t *M = C4SNetAlloc(CTYPE_double, (size_t)order * order, &data);
    double(*m)[order] = memset(data, 0, (size_t)order * order * sizeof(double));
    for (int i, j; sparse && entries > 0; entries--) {
        double value;
        if (fscanf(file, "%d %d %lf", &i, &j, &value) != 3) give_up(path, "an entry is missing or malformed");
        if (j < 1 || i < j || i > order) give_up(path, "an entry lies outside the lower triangle");
        m[i - 1][j - 1] += value;
    }
    for (int j = 0; !sparse && j < order; j++)
        for (int i = j; i < order; i++)
            if (fscanf(file, "%lf", &m[i][j]) != 1) give_up(path, "an entry is missing or malformed");
    if (fscanf(file, " %c", layout) == 1) give_up(path, "there are more entries than the size says");
    fclose(file);
    return M;
}

/* Tiles at the edge are padded with the identity. */
void *read_matrix(void *hnd, c4snet_data_t *in, c4snet_data_t *out, int tile)
{
    char *path = C4SNetGetString(in);
    if (tile < 1) give_up(NULL, "<tile> must be positive");
    c4snet_data_t *M = parse(path);
    int order = order_of(M);
    if (tile > order) tile = order;
    int n = (order + tile - 1) / tile;
    double(*m)[order] = C4SNetGetData(M);
    for (int j = 0; j < n; j++)
        for (int i = j; i < n; i++) {
            void *data;
            c4snet_data_t *A = C4SNetAlloc(CTYPE_double, (size_t)tile * tile, &data);
            double *next = data;
            for (int row = i * tile; row < (i + 1) * tile; row++)
                for (int column = j * tile; column < (j + 1) * tile; column++)
                    *next++ = row < order && column < order ? m[row][column] : row == column;
            C4SNetOut(hnd, 2, A, i, j, 0, n);
        }
    C4SNetOut(hnd, 1, M, out, n * (n + 1) / 2);
    free(path);
    C4SNetFree(in);
    return hnd;
}

void *insert(void *hnd, c4snet_data_t *M, int tile, int due, c4snet_data_t *L, int i, int j)
{
    int order = order_of(M);
    if (tile > order) tile = order;
    double(*m)[order] = C4SNetGetData(M), (*l)[tile] = C4SNetGetData(L);
    for (int row = 0; row < tile && i * tile + row < order; row++)
        for (int column = 0; column < tile && j * tile + column < order; column++)
            m[i * tile + row][j * tile + column] = l[row][column];
    C4SNetFree(L);
    C4SNetOut(hnd, 1, M, due - 1);
    return hnd;
}

void *write_matrix(void *hnd, c4snet_data_t *M, c4snet_data_t *out)
{
    char *path = C4SNetGetString(out);
    FILE *file = open_file(path, "w");
    int order = order_of(M), entries = 0;
    double(*m)[order] = C4SNetGetData(M);
    for (int i = 0; i < order; i++)
        for (int j = 0; j <= i; j++) entries += m[i][j] != 0;
    fprintf(file, "%%%%MatrixMarket matrix coordinate real general\n%d %d %d\n", order, order, entries);
    for (int j = 0; j < order; j++)
        for (int i = j; i < order; i++)
            if (m[i][j] != 0) fprintf(file, "%d %d %.17g\n", i + 1, j + 1, m[i][j]);
    if (ferror(file) || fclose(file)) give_up(path, "it could not be written");
    free(path);
    C4SNetFree(M);
    C4SNetOut(hnd, 1, out, order);
    return hnd;
}
