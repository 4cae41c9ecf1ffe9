/* Two ranks pass a number back and forth, with a pause now and then. */
#include <mpi.h>
#include <unistd.h>

enum { ROUNDS = 200, ROUNDS_PER_PAUSE = 20, PAUSE_MICROSECONDS = 10000 };

int main(int argc, char **argv) {
    int rank, ball = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int round = 0; round < ROUNDS; round++) {
        if (round % ROUNDS_PER_PAUSE == 0)
            usleep(PAUSE_MICROSECONDS);
        if (rank == 0)
            MPI_Send(&ball, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
        MPI_Recv(&ball, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (rank == 1)
            MPI_Send(&ball, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    }
    MPI_Finalize();
}
