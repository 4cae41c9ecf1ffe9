/* A job of four ranks with two threads each, which uses each sort of event that OTF2 has. Every sort of message has its own tag. */
#include <mpi.h>
#include <omp.h>

enum { STEPS = 5, RING = 1, HALF, ACROSS, SELF, PROBED, NEVER, BRIDGE };

static double out[100], in[100];

static void ring(int rank) {
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Irecv(in, 100, MPI_DOUBLE, MPI_ANY_SOURCE, RING, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(out, 10 + rank, MPI_DOUBLE, (rank + 1) % 4, RING, MPI_COMM_WORLD, &requests[1]); // ring
    MPI_Waitall(2, requests, statuses);
}

/* The halves are the ranks 2,0 and 3,1. */
static void halves(int rank) {
    MPI_Comm half, across;
    int place = 1 - rank / 2;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, place, &half);
    if (place == 0)
        MPI_Send(out, 2, MPI_DOUBLE, 1, HALF, half);
    else
        MPI_Recv(in, 100, MPI_DOUBLE, 0, HALF, half, MPI_STATUS_IGNORE);
    MPI_Bcast(out, 3, MPI_DOUBLE, 0, half);

    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 3 - rank % 2, BRIDGE, &across);
    MPI_Sendrecv(out, 4, MPI_DOUBLE, place, ACROSS, in, 100, MPI_DOUBLE, place, ACROSS, across, MPI_STATUS_IGNORE);
    MPI_Bcast(out, 5, MPI_DOUBLE, rank == 0 ? MPI_ROOT : rank == 2 ? MPI_PROC_NULL : 1, across);
    MPI_Comm_free(&across);
    MPI_Comm_free(&half);
}

static void alone(void) {
    MPI_Request request;
    MPI_Message message;
    MPI_Sendrecv(out, 6, MPI_DOUBLE, 0, SELF, in, 100, MPI_DOUBLE, 0, SELF, MPI_COMM_SELF, MPI_STATUS_IGNORE);

    MPI_Isend(out, 7, MPI_DOUBLE, 0, PROBED, MPI_COMM_SELF, &request);
    MPI_Mprobe(0, PROBED, MPI_COMM_SELF, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(in, 100, MPI_DOUBLE, &message, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);

    MPI_Irecv(in, 1, MPI_DOUBLE, MPI_ANY_SOURCE, NEVER, MPI_COMM_WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv) {
    int provided, rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < STEPS; step++) {
#pragma omp parallel num_threads(2)
        {
            out[omp_get_thread_num()] += step;
#pragma omp barrier
#pragma omp master
            ring(rank);
        }
    }
    halves(rank);
    alone();

    MPI_Request request;
    MPI_Iallreduce(out, in, 8, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Finalize();
}
