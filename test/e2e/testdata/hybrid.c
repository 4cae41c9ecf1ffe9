/* Each rank runs five steps of a parallel region and a reduction. Rank 2 works longer. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv) {
    int provided, rank, sum = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < 5; step++) {
#pragma omp parallel num_threads(2) // step
        usleep(rank == 2 ? 400000 : 1000);
        MPI_Request request;
        MPI_Iallreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
        for (int done = 0; !done; usleep(2000)) /* MPI_Wait would spin */
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    }
    if (rank == 0)
        printf("%d\n", sum);
    return MPI_Finalize();
}
