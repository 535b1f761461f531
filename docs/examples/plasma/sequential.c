/* The same plasma on one grid, in one loop. It prints the network's records. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model.h"

/* Fills in each node's acceleration, and returns the field's energy. */
static double solve(const plasma_t *plasma, const double *rho, int flux, double *kick)
{
    double left = flux - rho[plasma->nodes], energy = 0;
    for (int j = 0; j < plasma->nodes; j++) {
        double charge = rho[j] + (j == 0 ? rho[plasma->nodes] : 0);
        kick[j] = (left + charge / 2) * acceleration(plasma);
        left += charge;
        energy += energy_at_node(plasma, kick[j]);
    }
    kick[plasma->nodes] = kick[0];
    return energy;
}

/* Keeps a particle on the ring. `flux` counts those that pass position 0, and is the field there. */
static inline particle_t confine(particle_t particle, int nodes, int *flux)
{
    if (particle.x < 0 || particle.x >= nodes) {
        *flux += particle.x < 0 ? -1 : 1;
        particle.x = wrap(particle.x, nodes);
    }
    return particle;
}

int main(int argc, char **argv)
{
    if (argc != 8) {
        fputs("usage: sequential PARTICLES NODES CROWD STEPS DUMP LENGTH DRIFT\n", stderr);
        return 2;
    }
    const plasma_t plasma = {atoi(argv[1]), atoi(argv[2]), atoi(argv[3]), atof(argv[6]), atof(argv[7])};
    const int count = plasma.particles, nodes = plasma.nodes, steps = atoi(argv[4]);
    if (mistake(&plasma)) {
        fprintf(stderr, "sequential: %s\n", mistake(&plasma));
        return 2;
    }
    particle_t *particles = malloc(count * sizeof *particles);
    double *ions = calloc(3 * (nodes + 1), sizeof *ions);
    if (!particles || !ions) {
        perror("sequential");
        return 1;
    }
    double *rho = ions + nodes + 1, *kick = rho + nodes + 1;

    for (int number = 0, made = 0; number < 2; number++)
        for (long long pair = 0; pair < layer(&plasma, number).pairs; pair++, made += 2)
            place(&plasma, layer(&plasma, number), pair, particles + made);
    assign(particles, count, 1, ions, 0);
    int flux = 0;
    for (int i = 0; i < count; i++) particles[i] = confine(disturb(&plasma, particles[i]), nodes, &flux);

    for (int t = 1; t <= steps; t++) {
        memcpy(rho, ions, (nodes + 1) * sizeof *rho);
        assign(particles, count, -1, rho, 0);
        double charge = 0, energy = solve(&plasma, rho, flux, kick);
        for (int j = 0; j <= nodes; j++) charge += rho[j];
        printf("{charge=(double)%.17g, energy=(double)%.17g, <particles=%d>, <t=%d>}\n", charge,
               energy, count, t);
        for (int i = 0; i < count; i++) particles[i] = confine(advance(particles[i], kick, 0), nodes, &flux);
    }

    if (atoi(argv[5]))
        for (int i = 0; i < count; i++) {
            particle_t shown = in_output_units(&plasma, particles[i]);
            printf("{v=(double)%.17g, x=(double)%.17g}\n", shown.v, shown.x);
        }
    free(particles);
    free(ions);
    return 0;
}
