/* The physics, which the network and the sequential program share.

   Electrons move among fixed ions on a periodic grid. Positions count grid nodes and velocities nodes
   a step. Input and output are in units that make the plasma frequency 1 at the mean density. */
#include <math.h>
#include <stddef.h>

#define STEP 0.1
#define RIPPLE 0.001

typedef struct {
    double x, v;
} particle_t;

typedef struct {
    int particles, nodes;
    /* The percentage of the particles that start in one sixteenth of the grid. */
    int crowd;
    double length, drift;
} plasma_t;

/* Pairs of electrons, evenly spaced over some nodes. */
typedef struct {
    long long pairs, start, width;
} layer_t;

/* What is wrong with the parameters, or NULL. */
static inline const char *mistake(const plasma_t *plasma)
{
    if (plasma->particles < 2 || plasma->particles % 2) return "particles must be even and positive";
    if (plasma->nodes < 16 || plasma->nodes > 1 << 24) return "the grid must have 16 to 2^24 nodes";
    if (plasma->crowd < 0 || plasma->crowd > 100) return "crowd must be from 0 to 100";
    if (!(plasma->length > 0 && isfinite(plasma->length))) return "length must be positive";
    return isfinite(plasma->drift) ? NULL : "drift must be finite";
}

static inline double spacing(const plasma_t *plasma) { return plasma->length / plasma->nodes; }

/* Layer 0 covers the grid, and layer 1 is the crowd. */
static inline layer_t layer(const plasma_t *plasma, int number)
{
    long long pairs = plasma->particles / 2, crowded = pairs * plasma->crowd / 100;
    if (number == 0) return (layer_t){pairs - crowded, 0, plasma->nodes};
    return (layer_t){crowded, plasma->nodes / 2, plasma->nodes / 16};
}

/* Makes a pair where its ions are: one electron for each beam. */
static inline void place(const plasma_t *plasma, layer_t layer, long long pair, particle_t *two)
{
    double x = layer.start + (2 * pair + 1.0) * layer.width / (2 * layer.pairs);
    double v = plasma->drift * STEP / spacing(plasma);
    two[0] = (particle_t){x, v};
    two[1] = (particle_t){x, -v};
}

/* The ripple with which a run starts. */
static inline particle_t disturb(const plasma_t *plasma, particle_t particle)
{
    particle.x += RIPPLE / spacing(plasma) * sin(2 * M_PI * particle.x / plasma->nodes);
    return particle;
}

static inline double wrap(double x, int nodes)
{
    x -= nodes * floor(x / nodes);
    return x < nodes ? x : nextafter(nodes, 0);
}

/* Shares each particle's charge between its two nodes. `rho[0]` belongs to the node `first`. */
static inline void assign(const particle_t *particles, int count, double charge, double *rho, int first)
{
    for (int i = 0; i < count; i++) {
        int node = (int)particles[i].x;
        double right = charge * (particles[i].x - node);
        rho[node - first] += charge - right;
        rho[node - first + 1] += right;
    }
}

/* By Gauss's law, a field is a sum of charges. This factor makes it an electron's acceleration. */
static inline double acceleration(const plasma_t *plasma)
{
    return -STEP * STEP * plasma->nodes / plasma->particles;
}

static inline double energy_at_node(const plasma_t *plasma, double kick)
{
    double field = kick * spacing(plasma) / (STEP * STEP);
    return field * field * spacing(plasma) / 2;
}

static inline particle_t advance(particle_t particle, const double *kick, int first)
{
    int node = (int)particle.x;
    const double *near = kick + (node - first);
    particle.v += near[0] + (particle.x - node) * (near[1] - near[0]);
    particle.x += particle.v;
    return particle;
}

static inline particle_t in_output_units(const plasma_t *plasma, particle_t particle)
{
    return (particle_t){particle.x * spacing(plasma), particle.v * spacing(plasma) / STEP};
}
