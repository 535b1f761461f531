#include <C4SNet.h>
#include <math.h>

/* A record may spell a number as `2` or as `2.0`. */
static double take(c4snet_data_t *field)
{
    void *data = C4SNetGetData(field);
    double value = C4SNetGetType(field) == CTYPE_int ? *(int *)data : *(double *)data;
    C4SNetFree(field);
    return value;
}

static c4snet_data_t *make(double value) { return C4SNetCreate(CTYPE_double, 1, &value); }

void *move(void *hnd, c4snet_data_t *x, c4snet_data_t *y)
{
    C4SNetOut(hnd, 1, make(take(x) + 10), make(take(y) + 20));
    return hnd;
}

void *measure_1(void *hnd, int rectangle, c4snet_data_t *dx, c4snet_data_t *dy)
{
    C4SNetOut(hnd, 1, rectangle, make(take(dx) * take(dy)));
    return hnd;
}

void *measure_2(void *hnd, int circle, c4snet_data_t *radius)
{
    double r = take(radius);
    C4SNetOut(hnd, 1, circle, make(M_PI * r * r));
    return hnd;
}

void *measure_3(void *hnd, int triangle, c4snet_data_t *dx1, c4snet_data_t *dy1,
                c4snet_data_t *dx2, c4snet_data_t *dy2)
{
    C4SNetOut(hnd, 1, triangle, make(fabs(take(dx1) * take(dy2) - take(dx2) * take(dy1)) / 2));
    return hnd;
}
