/* A call of each group, and a wait for each, on one rank. */
#include "common.h"

int main(int argc, char **argv) {
    MPI_Request r[2];
    MPI_Comm comm;
    MPI_Win window;
    MPI_File file;
    void *base;
    MPI_Init(&argc, &argv);
    MPI_Comm_dup(WORLD, &comm);
    MPI_Isend(out, 1, MPI_INT, 0, 0, comm, &r[0]);
    MPI_Recv(in, 1, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE);
    MPI_Ibarrier(comm, &r[1]);
    MPI_Waitall(2, r, MPI_STATUSES_IGNORE);
    MPI_Win_allocate(8, 1, MPI_INFO_NULL, comm, &base, &window);
    MPI_Win_free(&window);
    MPI_File_open(comm, "data", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_File_iwrite(file, out, 1, MPI_INT, &r[0]);
    MPI_Wait(&r[0], MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    MPI_Finalize();
}
