/* The barrier is compiled to a jump, so its return address is in main. */
#include <mpi.h>

__attribute__((noinline)) void meet(void) {
    MPI_Barrier(MPI_COMM_WORLD); // MPI_Barrier
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    meet();
    MPI_Finalize();
    return 0;
}
