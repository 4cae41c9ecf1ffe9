/* Counts the pairs of particles that are close to each other, with MPI and OpenMP.
 * docs/tutorial.md finds and fixes its two problems. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { PARTICLES = 6000, STEPS = 40 };

static double x[PARTICLES], y[PARTICLES];

/* Every rank puts the particles in the same places. */
static void scatter(void) {
    for (int i = 0; i < PARTICLES; i++) {
        x[i] = drand48();
        y[i] = drand48();
    }
}

static long close_before(int i) {
    long close = 0;
    for (int j = 0; j < i; j++) {
        double dx = x[i] - x[j], dy = y[i] - y[j];
        close += dx * dx + dy * dy < 0.01;
    }
    return close;
}

static long count_share(int rank, int ranks) {
    long close = 0;
#pragma omp parallel for reduction(+ : close) schedule(static)
    for (int i = rank * PARTICLES / ranks; i < (rank + 1) * PARTICLES / ranks; i++)
        close += close_before(i);
    return close;
}

int main(int argc, char **argv) {
    int provided, rank, ranks;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    srand48(1);
    long total = 0;
    for (int step = 0; step < STEPS; step++) {
        scatter();
        long share = count_share(rank, ranks), all;
        MPI_Allreduce(&share, &all, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
        total += all;
    }
    if (rank == 0)
        printf("%ld close pairs\n", total);
    return MPI_Finalize();
}
