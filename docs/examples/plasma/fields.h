/* What the network's fields hold. Structs travel in arrays of char. */
#include <C4SNet.h>
#include <string.h>

#include "model.h"

typedef c4snet_data_t *field_t;

/* `setup`, and the start of `LD`. */
typedef struct {
    plasma_t plasma;
    int cells, dump;
} setup_t;

/* `LD`, a cell's local domain. It never changes, so a home shares it with its windows. */
typedef struct {
    setup_t setup;
    /* The cell has the positions from node `first` up to node `first + width`. */
    int first, width;
    double ions[];
} domain_t;

/* `xv`, and any particles in transit. After the room for particles, it may have a charge for each of
   `nodes` nodes. If `assigned` is positive, that is the charge of so many particles from the first on. */
typedef struct {
    int count, room, nodes, assigned;
    _Alignas(16) particle_t at[];
} swarm_t;

static inline field_t new_struct(size_t size)
{
    void *data;
    return C4SNetAlloc(CTYPE_char, size, &data);
}

static inline swarm_t *swarm(field_t field) { return C4SNetGetData(field); }

static inline double *kept_charge(swarm_t *xv) { return (double *)(xv->at + xv->room); }

static inline field_t new_swarm(int room, int nodes)
{
    field_t field = new_struct(sizeof(swarm_t) + room * sizeof(particle_t) + nodes * sizeof(double));
    *swarm(field) = (swarm_t){.room = room, .nodes = nodes};
    memset(kept_charge(swarm(field)), 0, nodes * sizeof(double));
    return field;
}

/* Returns the field, or a larger one in its place. */
static inline field_t append(field_t field, const particle_t *particles, int count)
{
    swarm_t *to = swarm(field);
    if (to->count + count > to->room) {
        field_t larger = new_swarm(to->count + to->count / 4 + count, to->nodes);
        larger = append(larger, to->at, to->count);
        C4SNetFree(field);
        to = swarm(field = larger);
    }
    memcpy(to->at + to->count, particles, count * sizeof *particles);
    to->count += count;
    return field;
}

static inline field_t absorb(field_t field, field_t other)
{
    field = append(field, swarm(other)->at, swarm(other)->count);
    C4SNetFree(other);
    return field;
}

/* The balancer's `table`, before any report. */
field_t new_table(int cells, int particles);
