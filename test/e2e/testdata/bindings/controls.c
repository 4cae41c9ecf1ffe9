/* Pauses the recording, with arguments for tool.c. */
#include <mpi.h>
#include <stddef.h>

int main(void) {
    MPI_Init(NULL, NULL);
    MPI_Pcontrol(0, "%s %.2f %d %d %d %d %d %d\n", "off", 0.25, 1, 2, 3, 4, 5, 6);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Pcontrol(1, "on\n");
    MPI_Barrier(MPI_COMM_WORLD); // MPI_Barrier
    MPI_Finalize();
    return 0;
}
