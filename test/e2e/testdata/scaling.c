/* One region is shared out, and one takes as long on any number of threads. With MPI, the
 * other ranks also wait for the first. It sleeps, so that it needs no core for each thread. */
#include <omp.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

enum { MILLISECOND = 1000 };

int main(void) {
    int ranks = 1;
#ifdef WITH_MPI
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
#endif
#pragma omp parallel
    usleep(400 * MILLISECOND / ranks / omp_get_num_threads());
#pragma omp parallel // fixed
    usleep(400 * MILLISECOND);
#ifdef WITH_MPI
    if (rank == 0)
        usleep(800 * MILLISECOND);
    MPI_Barrier(MPI_COMM_WORLD); // waits
    MPI_Finalize();
#endif
    return 0;
}
