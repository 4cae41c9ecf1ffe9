/* Two ranks make each call once, and the round three times. exchange.F90 and exchange.py do the same. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
    int rank, got = 0, back = 0, sum = 0;
    MPI_Init(&argc, &argv); // MPI_Init
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int other = 1 - rank, sent = rank + 10;
    for (int round = 0; round < 3; round++) {
        MPI_Request request;
        MPI_Irecv(&got, 1, MPI_INT, other, 7, MPI_COMM_WORLD, &request); // MPI_Irecv
        MPI_Send(&sent, 1, MPI_INT, other, 7, MPI_COMM_WORLD); // MPI_Send
        MPI_Wait(&request, MPI_STATUS_IGNORE); // MPI_Wait
    }
    MPI_Sendrecv(&got, 1, MPI_INT, other, 8, &back, 1, MPI_INT, other, 8, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // MPI_Sendrecv
    MPI_Allreduce(&back, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD); // MPI_Allreduce
    MPI_File file; /* the library makes calls of its own for this */
    MPI_File_open(MPI_COMM_WORLD, "scratch", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file); // MPI_File_open
    MPI_File_close(&file); // MPI_File_close
    MPI_Barrier(MPI_COMM_WORLD); // MPI_Barrier
    if (rank == 0)
        printf("%d %d %d\n", got, back, sum);
    MPI_Finalize(); // MPI_Finalize
    return 0;
}
