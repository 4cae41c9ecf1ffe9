/* What MPI 4 added, on two ranks. Open MPI 5 has all but the large counts. */
#include "common.h"

static MPI_Request r[2];

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    find_rank();
    int other = 1 - rank, flag = 0;
    MPI_Status status;

    MPI_Isendrecv(out, 1 + rank, MPI_INT, other, 1, in, 2 - rank, MPI_INT, other, 1, WORLD, &r[0]); // 0: sent 1 t1 4B #1, posted 1 t1 | 1: sent 0 t1 8B #1, posted 0 t1
    MPI_Wait(&r[0], &status); // any
    MPI_Isendrecv_replace(in, 3, MPI_INT, other, 1, other, 1, WORLD, &r[0]); // 0: sent 1 t1 12B #2, posted 1 t1 | 1: sent 0 t1 12B #2, posted 0 t1
    MPI_Wait(&r[0], MPI_STATUS_IGNORE); // any

    if (rank == 0)
        MPI_Psend_init(out, 2, 4, MPI_INT, 1, 1, WORLD, MPI_INFO_NULL, &r[0]);
    else
        MPI_Precv_init(in, 2, 4, MPI_INT, 0, 1, WORLD, MPI_INFO_NULL, &r[0]);
    MPI_Start(&r[0]);
    if (rank == 0)
        MPI_Pready_range(0, 1, r[0]);
    while (rank == 1 && !flag)
        MPI_Parrived(r[0], 1, &flag);
    MPI_Wait(&r[0], MPI_STATUS_IGNORE);
    MPI_Request_free(&r[0]);

#if MPI_VERSION >= 4
    const MPI_Count counts[] = {1, 2};
    const MPI_Aint places[] = {0, 8};
    MPI_Datatype empty;
    MPI_Type_contiguous(0, MPI_INT, &empty);
    MPI_Type_commit(&empty);
    MPI_Irecv_c(in, 9, MPI_INT, other, 1, WORLD, &r[0]); // 0: posted 1 t1 | 1: posted 0 t1
    MPI_Send_c(out, 4, MPI_INT, other, 1, WORLD); // 0: sent 1 t1 16B #3 | 1: sent 0 t1 16B #3
    for (flag = 0; !flag;)
        MPI_Request_get_status_all(1, r, &flag, MPI_STATUSES_IGNORE); // 0: received 1 t1 16B #3 | 1: received 0 t1 16B #3
    MPI_Request_free(&r[0]);
    MPI_Allgatherv_c(out, counts[rank], MPI_INT, in, counts, places, MPI_INT, WORLD); // 0: allgatherv 4/12B | 1: allgatherv 8/12B
    MPI_Sendrecv_c(out, (MPI_Count)3 << 30, empty, other, 2, in, 1, MPI_INT, other, 2, WORLD, &status); // 0: sent 1 t2 0B #1, received 1 t2 0B #1 | 1: sent 0 t2 0B #1, received 0 t2 0B #1
    MPI_Type_free(&empty);
#endif
    MPI_Finalize(); // *: finalize 0/0B
}
