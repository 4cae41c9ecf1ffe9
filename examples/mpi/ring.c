/* Each rank smooths a strip of a ring, and passes its last cell to the next rank.
 * Rank 0 has three times as long a strip as the others, so they wait for it. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { STEPS = 50, CELLS = 400000, EDGE_TAG = 1 };

static double smooth(double *strip, int cells) {
    double sum = 0;
    for (int i = 1; i <= cells; i++) {
        strip[i] = (strip[i - 1] + strip[i] + strip[i + 1]) / 3;
        sum += strip[i];
    }
    return sum;
}

int main(int argc, char **argv) {
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int left = (rank + size - 1) % size, right = (rank + 1) % size;
    int cells = rank == 0 ? 3 * CELLS : CELLS;
    double *strip = malloc((cells + 2) * sizeof *strip);
    for (int i = 0; i < cells + 2; i++)
        strip[i] = rank + 1;

    double sum = 0, total;
    for (int step = 0; step < STEPS; step++) {
        sum = smooth(strip, cells);
        MPI_Request edges[2];
        MPI_Irecv(&strip[0], 1, MPI_DOUBLE, left, EDGE_TAG, MPI_COMM_WORLD, &edges[0]);
        MPI_Isend(&strip[cells], 1, MPI_DOUBLE, right, EDGE_TAG, MPI_COMM_WORLD, &edges[1]);
        MPI_Status statuses[2];
        MPI_Waitall(2, edges, statuses);
    }
    MPI_Reduce(&sum, &total, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("total %.0f\n", total);
    free(strip);
    MPI_Finalize();
}
