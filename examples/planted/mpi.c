/* MPI problems of known size, each with a fixed twin. They run on two ranks or more, and the
 * chain on three or more. The rank that bears the cost prints it, as it measured it. */
#include "planted.h"
#include <mpi.h>

enum { STEPS = 4, TAG = 7 };

static int rank;

/* One rank works four times as long as the others, unless that is fixed. */
static void solve(int slow_rank, int fixed) { work((rank == slow_rank && !fixed ? 200 : 50) * ms); }

static long late_sender(int fixed) {
    long waited = 0;
    for (int step = 0; step < STEPS; step++) {
        solve(1, fixed);
        int value = step;
        long begin = now();
        if (rank == 0)
            MPI_Recv(&value, 1, MPI_INT, 1, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // late_sender
        else if (rank == 1)
            MPI_Send(&value, 1, MPI_INT, 0, TAG, MPI_COMM_WORLD);
        waited += now() - begin;
    }
    return rank == 0 ? waited : NO_COST;
}

static long late_receiver(int fixed) {
    long waited = 0;
    for (int step = 0; step < STEPS; step++) {
        solve(1, fixed);
        int value = step;
        long begin = now();
        if (rank == 0)
            MPI_Ssend(&value, 1, MPI_INT, 1, TAG, MPI_COMM_WORLD); // late_receiver
        else if (rank == 1)
            MPI_Recv(&value, 1, MPI_INT, 0, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        waited += now() - begin;
    }
    return rank == 0 ? waited : NO_COST;
}

static long collective_wait(int fixed) {
    long waited = 0;
    for (int step = 0; step < STEPS; step++) {
        solve(1, fixed);
        int sum;
        long begin = now();
        MPI_Allreduce(&step, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD); // collective_wait
        waited += now() - begin;
    }
    return rank == 0 ? waited : NO_COST;
}

/* Rank 2 delays rank 0, which delays rank 1. */
static long chain(int fixed) {
    long waited = 0;
    for (int step = 0; step < STEPS; step++) {
        solve(2, fixed);
        int value = step;
        long begin = now();
        if (rank == 2) {
            MPI_Send(&value, 1, MPI_INT, 0, TAG, MPI_COMM_WORLD);
        } else if (rank == 0) {
            MPI_Recv(&value, 1, MPI_INT, 2, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            MPI_Send(&value, 1, MPI_INT, 1, TAG, MPI_COMM_WORLD);
        } else if (rank == 1) {
            MPI_Recv(&value, 1, MPI_INT, 0, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // chain
        }
        waited += now() - begin;
    }
    return rank == 1 ? waited : NO_COST;
}

static long cpu_time(void) {
    struct timespec t;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
    return t.tv_sec * 1000 * ms + t.tv_nsec;
}

/* Each rank passes an array to itself, so that the cost does not depend on when another has a core.
 * Waiting for one is no part of the cost. */
static long tiny_messages(int fixed) {
    enum { CELLS = 400 * 1000 };
    static double from[CELLS], to[CELLS];
    int length = fixed ? CELLS : 1;
    long begin = cpu_time();
    for (int i = 0; i < CELLS && rank == 0; i += length)
        MPI_Sendrecv(from + i, length, MPI_DOUBLE, 0, TAG, to + i, length, MPI_DOUBLE, 0, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // tiny_messages
    return rank == 0 ? cpu_time() - begin : NO_COST;
}

/* Ranks 0 and 1 both receive before they send. This one has to be killed. */
static long deadlock(int fixed) {
    int mine = rank, theirs, other = 1 - rank;
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        puts("ready");
        fflush(stdout);
    }
    if (rank < 2 && fixed) {
        MPI_Sendrecv(&mine, 1, MPI_INT, other, TAG, &theirs, 1, MPI_INT, other, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else if (rank < 2) {
        MPI_Recv(&theirs, 1, MPI_INT, other, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // deadlock
        MPI_Send(&mine, 1, MPI_INT, other, TAG, MPI_COMM_WORLD);
    }
    return NO_COST;
}

int main(int argc, char **argv) {
    static const struct problem problems[] = {
        {"late_sender", late_sender}, {"late_receiver", late_receiver}, {"collective_wait", collective_wait},
        {"chain", chain},             {"tiny_messages", tiny_messages}, {"deadlock", deadlock},
        {NULL, NULL},
    };
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int status = plant(problems, argc, argv);
    MPI_Finalize();
    return status;
}
