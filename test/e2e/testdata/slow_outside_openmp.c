/* Rank 1 has the longer parallel region. Rank 0 works far longer outside its own, so rank 1 waits for it. */
#include <mpi.h>
#include <unistd.h>

int main(int argc, char **argv) {
    int provided, rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < 4; step++) {
#pragma omp parallel num_threads(2)
        usleep(rank == 1 ? 50000 : 1000);
        usleep(rank == 0 ? 250000 : 1000);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
