/* The load balancer. A *part* is a home or a window, and a *share* is the mean load of a cell. */
#include <stdlib.h>

#include "fields.h"

typedef struct {
    /* A home's `who` is its cell, and windows have the numbers after those. */
    int who, p, home, size;
} part_t;

typedef struct {
    int cells, share, next_id, count;
    part_t parts[];
} table_t;

/* A window's order is its next <p>, or this. A home's is a part for each window to open. */
enum { CLOSE = -1 };

field_t new_table(int cells, int particles)
{
    /* Each window that a plan keeps or opens stands for a quarter of a share or more. */
    field_t field = new_struct(sizeof(table_t) + 5 * (size_t)cells * sizeof(part_t));
    *(table_t *)C4SNetGetData(field) = (table_t){cells, (particles - 1) / cells + 1, cells, 0};
    return field;
}

void *weigh(void *hnd, field_t xv)
{
    C4SNetOut(hnd, 1, xv, swarm(xv)->count);
    return hnd;
}

void *note(void *hnd, field_t field, int due, int who, int p, int home, int size)
{
    table_t *table = C4SNetGetData(field);
    table->parts[table->count++] = (part_t){who, p, home, size};
    C4SNetOut(hnd, 1, field, due - 1);
    return hnd;
}

static int by_who(const void *a, const void *b)
{
    return ((const part_t *)a)->who - ((const part_t *)b)->who;
}

static int idlest(const int *loads, int cells)
{
    int best = 0;
    for (int p = 1; p < cells; p++)
        if (loads[p] < loads[best]) best = p;
    return best;
}

/* Cuts a home that has more than one and a half shares into pieces of at most a share. */
static field_t open_windows(table_t *table, const part_t *home, int *loads, int *opened)
{
    int count = 2LL * home->size > 3LL * table->share ? (home->size - 1) / table->share : 0;
    if (count == 0) return NULL;
    field_t order = new_struct(count * sizeof(part_t));
    part_t *windows = C4SNetGetData(order);
    int size = home->size / (count + 1);
    loads[home->p] -= count * size;
    for (int n = 0; n < count; n++) {
        windows[n] = (part_t){table->next_id++, idlest(loads, table->cells), home->p, size};
        loads[windows[n].p] += size;
    }
    *opened += count;
    return order;
}

/* Closes a window that has drained, and moves one that would be much better off elsewhere. */
static int place_window(const table_t *table, const part_t *window, int *loads)
{
    loads[window->p] -= window->size;
    if (4LL * window->size < table->share) {
        loads[window->home] += window->size;
        return CLOSE;
    }
    int p = idlest(loads, table->cells);
    if (loads[window->p] - loads[p] <= table->share / 4) p = window->p;
    loads[p] += window->size;
    return p;
}

void *plan(void *hnd, field_t field, int parts)
{
    table_t *table = C4SNetGetData(field);
    int loads[table->cells], opened = 0, moved = 0, closed = 0;
    /* Reports arrive in any order, on which the plan must not depend. */
    qsort(table->parts, parts, sizeof(part_t), by_who);
    memset(loads, 0, sizeof loads);
    for (int n = 0; n < parts; n++) loads[table->parts[n].p] += table->parts[n].size;
    for (const part_t *part = table->parts; part < table->parts + parts; part++) {
        if (part->who < table->cells) {
            C4SNetOut(hnd, 2, part->who, open_windows(table, part, loads, &opened));
        } else {
            int p = place_window(table, part, loads);
            closed += p == CLOSE;
            moved += p != CLOSE && p != part->p;
            C4SNetOut(hnd, 2, part->who, C4SNetCreate(CTYPE_int, 1, &p));
        }
    }
    table->count = 0;
    C4SNetOut(hnd, 1, field, parts + opened - closed);
    if (opened || moved || closed) C4SNetOut(hnd, 3, opened, moved, closed);
    return hnd;
}

void *obey_1(void *hnd, field_t order, int p, field_t LD, field_t xv, int nw, int flux)
{
    const part_t *windows = C4SNetGetData(order);
    int count = order ? C4SNetArraySize(order) / sizeof(part_t) : 0;
    for (const part_t *window = windows; count--; window++, nw++) {
        swarm(xv)->count -= window->size;
        swarm(xv)->assigned = 0;
        const particle_t *taken = swarm(xv)->at + swarm(xv)->count;
        field_t part = append(new_swarm(window->size, swarm(xv)->nodes), taken, window->size);
        C4SNetOut(hnd, 2, window->p, C4SNetShallowCopy(LD), part, p, window->who, 1);
    }
    C4SNetFree(order);
    C4SNetOut(hnd, 1, p, LD, xv, nw, flux);
    return hnd;
}

void *obey_2(void *hnd, field_t order, int p, int open)
{
    int next = *(int *)C4SNetGetData(order);
    C4SNetFree(order);
    C4SNetOut(hnd, 1, next == CLOSE ? p : next, open && next != CLOSE);
    return hnd;
}
