/* What is counted goes on during a pause, on one rank. */
#include "common.h"

#include <unistd.h>
#include <weft.h>

WEFT_STREAM(own, "own", "1");

static MPI_Request r[2];

static void pause_with_requests(void) {
    MPI_Comm made;
    WEFT_SCOPE(own, "around");
    MPI_Sendrecv(out, 1, MPI_INT, 0, 1, in, 1, MPI_INT, 0, 1, WORLD, MPI_STATUS_IGNORE); // 0: sent 0 t1 4B #1, received 0 t1 4B #1
    MPI_Pcontrol(0);
    MPI_Pcontrol(0);
    MPI_Sendrecv(out, 1, MPI_INT, 0, 1, in, 1, MPI_INT, 0, 1, WORLD, MPI_STATUS_IGNORE);
    MPI_Comm_dup(WORLD, &made);
    MPI_Irecv(in, 1, MPI_INT, 0, 1, WORLD, &r[0]);
    MPI_Isend(out, 1, MPI_INT, 0, 1, WORLD, &r[1]);
    usleep(100 * 1000);
    MPI_Pcontrol(1);
    MPI_Waitall(2, r, MPI_STATUSES_IGNORE); // 0: received 0 t1 4B #3
    MPI_Barrier(made); // 0: defined 0, barrier 0/0B
}

/* More tags than the probe has room to count. */
static void use_up_channels(void) {
    MPI_Pcontrol(0);
    for (int tag = 2; tag < 600000; tag++)
        MPI_Sendrecv(out, 0, MPI_INT, 0, tag, in, 1, MPI_INT, 0, tag, WORLD, MPI_STATUS_IGNORE);
    MPI_Pcontrol(1);
    for (int i = 0; i < 2; i++)
        MPI_Sendrecv(out, 1, MPI_INT, 0, 599999, in, 1, MPI_INT, 0, 599999, WORLD, MPI_STATUS_IGNORE); // 0: sent 0 t599999 4B, received 0 t599999 4B, sent 0 t599999 4B, received 0 t599999 4B
    MPI_Sendrecv(out, 1, MPI_INT, 0, 2, in, 1, MPI_INT, 0, 2, WORLD, MPI_STATUS_IGNORE); // 0: sent 0 t2 4B #2, received 0 t2 4B #2
    MPI_Sendrecv(out, 1, MPI_INT, 0, 2, in, 1, MPI_INT, 0, 2, MPI_COMM_SELF, MPI_STATUS_IGNORE); // 0: sent 0 t2 4B #1, received 0 t2 4B #1
}

/* Nobody learns whether the first receive takes a message. */
static void free_a_receive(void) {
    MPI_Irecv(in, 1, MPI_INT, 0, 3, WORLD, &r[0]); // 0: posted 0 t3
    MPI_Request_free(&r[0]); // 0: cancelled t3
    MPI_Send(out, 1, MPI_INT, 0, 3, WORLD); // 0: sent 0 t3 4B #2
    MPI_Sendrecv(out, 1, MPI_INT, 0, 3, in, 1, MPI_INT, 0, 3, WORLD, MPI_STATUS_IGNORE); // 0: sent 0 t3 4B #3, received 0 t3 4B
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    pause_with_requests();
    use_up_channels();
    free_a_receive();
    MPI_Pcontrol(0);
    MPI_Finalize(); // 0: finalize 0/0B
}
