/* Loading, the stages A to H, and the results. */
#include <stdio.h>
#include <stdlib.h>

#include "fields.h"
#include "pages.h"

/* `rho` has the charge at each of a cell's nodes, both ends included, and then its particle count. */
enum { RHO_EXTRA = 2 };
enum { PAGE_PARTICLES = PAGE_BYTES / sizeof(particle_t) };
enum { TALLY_PARTICLES, TALLY_CHARGE, TALLY_ENERGY, TALLY_SIZE };

static void give_up(const char *why)
{
    fprintf(stderr, "plasma: %s\n", why);
    exit(1);
}

static double *doubles(field_t field) { return C4SNetGetData(field); }
static const domain_t *domain(field_t field) { return C4SNetGetData(field); }

static field_t new_doubles(int count)
{
    void *data;
    field_t field = C4SNetAlloc(CTYPE_double, count, &data);
    memset(data, 0, count * sizeof(double));
    return field;
}

static field_t make_number(double value) { return C4SNetCreate(CTYPE_double, 1, &value); }

static double take_number(field_t field)
{
    int whole = C4SNetGetType(field) == CTYPE_int;
    if (C4SNetArraySize(field) != 1 || (!whole && C4SNetGetType(field) != CTYPE_double))
        give_up("length and drift must be numbers");
    double value = whole ? *(int *)C4SNetGetData(field) : *doubles(field);
    C4SNetFree(field);
    return value;
}

void *start(void *hnd, int particles, int cells, int nodes, int crowd, int dump, field_t length,
            field_t drift)
{
    setup_t setup = {{particles, nodes, crowd, take_number(length), take_number(drift)}, cells, dump};
    if (mistake(&setup.plasma)) give_up(mistake(&setup.plasma));
    if (cells < 1 || nodes % cells) give_up("cells must divide nodes");
    for (int p = 0; p < cells; p++)
        C4SNetOut(hnd, 1, cells, p, C4SNetCreate(CTYPE_char, sizeof setup, &setup));
    C4SNetOut(hnd, 2, cells, cells, new_table(cells, particles));
    return hnd;
}

/* How many of a layer's pairs lie before a node. */
static long long pairs_before(layer_t layer, int node)
{
    if (node <= layer.start) return 0;
    if (node >= layer.start + layer.width) return layer.pairs;
    return (2 * layer.pairs * (node - layer.start) + layer.width - 1) / (2 * layer.width);
}

/* How many particles of its page come before this one. */
static int place_in_page(const particle_t *particle)
{
    return (uintptr_t)particle % PAGE_BYTES / sizeof *particle;
}

static int least(int a, int b) { return a < b ? a : b; }

/* Assigns the particles from `next` up to `end`, a page at a time. */
__attribute__((always_inline))
static inline void assign_all(const particle_t *next, const particle_t *end, double charge, double *rho,
                              int first)
{
    for (int count; next != end; next += count) {
        count = least(end - next, PAGE_PARTICLES - place_in_page(next));
        if (count == PAGE_PARTICLES) request_page(next);
        assign(next, count, charge, rho, first);
    }
}

enum motion { DISTURB, PUSH };

/* Moves every particle, and takes out those that leave the cell. It assigns the charge of the others
   at once, so that a step reads them from memory only once. Each caller gets its own loop. */
__attribute__((always_inline))
static inline field_t move_all(const domain_t *cell, swarm_t *xv, enum motion how, const double *kick)
{
    const int first = cell->first;
    const double low = first, high = first + cell->width;
    double *rho = memset(kept_charge(xv), 0, xv->nodes * sizeof(double));
    particle_t *end = xv->at + xv->count, *kept = end;
    for (particle_t *next = end; next != xv->at;) {
        particle_t *stop = next - least(next - xv->at, place_in_page(next - 1) + 1);
        if (next - stop == PAGE_PARTICLES) request_page(stop);
        while (next != stop) {
            next--;
            particle_t moved =
                how == PUSH ? advance(*next, kick, first) : disturb(&cell->setup.plasma, *next);
            if (moved.x >= low && moved.x < high) {
                *next = moved;
                assign(&moved, 1, -1, rho, first);
            } else {
                *next = *--kept;
                *kept = moved;
            }
        }
    }
    xv->assigned = xv->count = kept - xv->at;
    return append(new_swarm(end - kept, 0), kept, end - kept);
}

void *load(void *hnd, int p, field_t setup)
{
    const setup_t *given = C4SNetGetData(setup);
    const plasma_t *plasma = &given->plasma;
    int width = plasma->nodes / given->cells, first = p * width, pairs = 0;
    field_t LD = new_struct(sizeof(domain_t) + (width + 1) * sizeof(double));
    domain_t *cell = C4SNetGetData(LD);
    *cell = (domain_t){*given, first, width};
    memset(cell->ions, 0, (width + 1) * sizeof(double));

    layer_t layers[] = {layer(plasma, 0), layer(plasma, 1)};
    for (int n = 0; n < 2; n++)
        pairs += pairs_before(layers[n], first + width) - pairs_before(layers[n], first);
    field_t xv = new_swarm(2 * pairs + pairs / 4, width + 1);
    swarm_t *own = swarm(xv);
    for (int n = 0; n < 2; n++) {
        long long end = pairs_before(layers[n], first + width);
        for (long long pair = pairs_before(layers[n], first); pair < end; pair++, own->count += 2) {
            particle_t *two = own->at + own->count;
            if (place_in_page(two + 1) < 2 && own->count + PAGE_PARTICLES < own->room) request_page(two + 1);
            place(plasma, layers[n], pair, two);
            assign(two, 2, 1, cell->ions, first);
        }
    }
    C4SNetFree(setup);
    C4SNetOut(hnd, 1, p, LD, xv, move_all(cell, own, DISTURB, NULL));
    return hnd;
}

static field_t charge_of(const domain_t *cell, swarm_t *xv, int with_ions)
{
    field_t rho = new_doubles(cell->width + RHO_EXTRA);
    if (with_ions) memcpy(doubles(rho), cell->ions, (cell->width + 1) * sizeof(double));
    for (int j = 0; xv->assigned && j < xv->nodes; j++) doubles(rho)[j] += kept_charge(xv)[j];
    assign_all(xv->at + xv->assigned, xv->at + xv->count, -1, doubles(rho), cell->first);
    doubles(rho)[cell->width + 1] = xv->count;
    return rho;
}

void *interpolate_1(void *hnd, field_t LD, field_t xv, int nw)
{
    C4SNetOut(hnd, 1, LD, xv, nw, charge_of(domain(LD), swarm(xv), 1));
    return hnd;
}

void *interpolate_2(void *hnd, field_t LD, field_t xv)
{
    C4SNetOut(hnd, 1, LD, xv, charge_of(domain(LD), swarm(xv), 0));
    return hnd;
}

void *cagr(void *hnd, field_t rho, field_t rho1, int due)
{
    double *sum = doubles(rho), *part = doubles(rho1);
    for (size_t j = C4SNetArraySize(rho); j--;) sum[j] += part[j];
    C4SNetFree(rho1);
    C4SNetOut(hnd, 1, rho, due - 1);
    return hnd;
}

/* The field at the cell's left wall is `flux`, the net number of electrons that have crossed it to
   the right. The neighbours' shares of the two end nodes lie just outside the walls. */
void *solve(void *hnd, field_t LD, int flux, field_t rho, field_t Left, field_t Right)
{
    const plasma_t *plasma = &domain(LD)->setup.plasma;
    const int width = domain(LD)->width;
    field_t field = new_doubles(width + 1), tally = new_doubles(TALLY_SIZE);
    const double *own = doubles(rho), before = doubles(Left)[width], after = doubles(Right)[0];
    double *kick = doubles(field), *sums = doubles(tally), left = flux - before;
    const double factor = acceleration(plasma);
    for (int j = 0; j <= width; j++) {
        double charge = own[j] + (j == 0 ? before : j == width ? after : 0);
        kick[j] = (left + charge / 2) * factor;
        left += charge;
        sums[TALLY_CHARGE] += own[j];
        if (j < width) sums[TALLY_ENERGY] += energy_at_node(plasma, kick[j]);
    }
    sums[TALLY_PARTICLES] = own[width + 1];
    C4SNetFree(rho);
    C4SNetFree(Left);
    C4SNetFree(Right);
    C4SNetOut(hnd, 1, LD, flux, field, tally);
    return hnd;
}

void *push(void *hnd, field_t LD, field_t xv, field_t field)
{
    field_t strays = move_all(domain(LD), swarm(xv), PUSH, doubles(field));
    C4SNetFree(field);
    C4SNetOut(hnd, 1, LD, xv, strays);
    return hnd;
}

void *gather_1(void *hnd, field_t strays, field_t returned, int due)
{
    C4SNetOut(hnd, 1, absorb(strays, returned), due - 1);
    return hnd;
}

void *gather_2(void *hnd, field_t strays, field_t returned, int due, field_t xv, field_t rest, int nw)
{
    C4SNetOut(hnd, 1, absorb(strays, returned), due - 1, absorb(xv, rest), nw - 1);
    return hnd;
}

void *clip(void *hnd, field_t LD, field_t strays, int flux)
{
    const int first = domain(LD)->first, width = domain(LD)->width;
    const int nodes = domain(LD)->setup.plasma.nodes;
    swarm_t *right = swarm(strays);
    field_t leftward = new_swarm(right->count, 0);
    swarm_t *left = swarm(leftward);
    int count = right->count;
    right->count = 0;
    for (int i = 0; i < count; i++) {
        particle_t stray = right->at[i];
        if (!(stray.x >= first - width && stray.x < first + 2 * width))
            give_up("a particle jumped over a cell; use fewer cells, or a greater length");
        swarm_t *to = stray.x < first ? left : right;
        if (stray.x < 0 || stray.x >= nodes) stray.x = wrap(stray.x, nodes);
        to->at[to->count++] = stray;
    }
    C4SNetOut(hnd, 1, LD, leftward, strays, flux - left->count);
    return hnd;
}

void *admit(void *hnd, field_t xv, field_t leftward, field_t rightward, int flux)
{
    flux += swarm(rightward)->count;
    C4SNetOut(hnd, 1, absorb(absorb(xv, leftward), rightward), flux);
    return hnd;
}

void *publish(void *hnd, field_t tally)
{
    const double *sums = doubles(tally);
    C4SNetOut(hnd, 1, (int)sums[TALLY_PARTICLES], make_number(sums[TALLY_CHARGE]),
              make_number(sums[TALLY_ENERGY]));
    C4SNetFree(tally);
    return hnd;
}

void *list(void *hnd, field_t LD, field_t xv)
{
    const setup_t *setup = &domain(LD)->setup;
    for (int i = 0; setup->dump && i < swarm(xv)->count; i++) {
        particle_t shown = in_output_units(&setup->plasma, swarm(xv)->at[i]);
        C4SNetOut(hnd, 1, make_number(shown.x), make_number(shown.v));
    }
    C4SNetFree(LD);
    C4SNetFree(xv);
    return hnd;
}
