/* The arithmetic. A tile is a square of doubles, row by row. */
#include <C4SNet.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static size_t side(c4snet_data_t *tile) { return lround(sqrt(C4SNetArraySize(tile))); }

static double dot(const double *a, const double *b, size_t count)
{
    double sum = 0;
    for (size_t n = 0; n < count; n++) sum += a[n] * b[n];
    return sum;
}

/* A = L L' */
void *factor(void *hnd, c4snet_data_t *A)
{
    size_t n = side(A);
    double(*a)[n] = C4SNetGetData(A);
    for (size_t j = 0; j < n; j++) {
        double square = a[j][j] - dot(a[j], a[j], j);
        if (!(square > 0)) {
            fputs("cholesky: the matrix is not positive definite\n", stderr);
            exit(1);
        }
        a[j][j] = sqrt(square);
        for (size_t i = j + 1; i < n; i++) a[i][j] = (a[i][j] - dot(a[i], a[j], j)) / a[j][j];
    }
    C4SNetOut(hnd, 1, A);
    return hnd;
}

/* A = L diagonal' */
void *divide(void *hnd, c4snet_data_t *A, c4snet_data_t *diagonal)
{
    size_t n = side(A);
    double(*a)[n] = C4SNetGetData(A), (*d)[n] = C4SNetGetData(diagonal);
    for (size_t j = 0; j < n; j++)
        for (size_t i = 0; i < n; i++) a[i][j] = (a[i][j] - dot(a[i], d[j], j)) / d[j][j];
    C4SNetFree(diagonal);
    C4SNetOut(hnd, 1, A);
    return hnd;
}

/* A -= left right' */
void *update(void *hnd, c4snet_data_t *A, c4snet_data_t *left, c4snet_data_t *right)
{
    size_t n = side(A);
    double(*a)[n] = C4SNetGetData(A), (*l)[n] = C4SNetGetData(left), (*r)[n] = C4SNetGetData(right);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++) a[i][j] -= dot(l[i], r[j], n);
    C4SNetFree(left);
    C4SNetFree(right);
    C4SNetOut(hnd, 1, A);
    return hnd;
}
