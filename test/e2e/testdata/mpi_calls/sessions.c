/* Sessions on two ranks, alone or, with an argument, inside the world model. */
#include "common.h"

int main(int argc, char **argv) {
    MPI_Session session;
    MPI_Group all, own, other;
    MPI_Comm first, second, inter;
    if (argc > 1)
        MPI_Init(&argc, &argv);
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &all);
    MPI_Group_rank(all, &rank);
    MPI_Comm_create_from_group(all, "a", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &first); // *: defined 0-1
    MPI_Comm_create_from_group(all, "b", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &second); // *: defined 0-1
    MPI_Sendrecv(out, 1, MPI_INT, 1 - rank, 0, in, 1, MPI_INT, 1 - rank, 0, first, MPI_STATUS_IGNORE); // 0: sent 1 t0 4B #1, received 1 t0 4B #1 | 1: sent 0 t0 4B #1, received 0 t0 4B #1
    MPI_Barrier(second); // *: barrier 0/0B
    MPI_Group_incl(all, 1, &rank, &own);
    MPI_Group_excl(all, 1, &rank, &other);
    MPI_Intercomm_create_from_groups(own, 0, other, 0, "c", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &inter); // 0: defined 0 with 1 | 1: defined 1 with 0
    MPI_Barrier(inter); // *: barrier 0/0B
    MPI_Comm_free(&inter);
    MPI_Comm_free(&first);
    MPI_Comm_free(&second);
    MPI_Group_free(&own);
    MPI_Group_free(&other);
    MPI_Group_free(&all);
    MPI_Session_finalize(&session);
    if (argc > 1)
        MPI_Finalize(); // any
}
