/* Wrong calls that MPICH lets a program survive, on one rank. It prints how often its error handler has run. */
#include "common.h"

static MPI_Request r;
static int handled;

static void handle(MPI_Comm *failed, int *code, ...) {
    (void)failed, (void)code;
    handled++;
}

#define SHOW(call) (call, printf("line %d: handled %d\n", __LINE__, handled))

static void free_what_did_not_fit(void) {
    MPI_Irecv(in, 1, MPI_INT, 0, 1, WORLD, &r); // 0: posted 0 t1
    MPI_Send(out, 2, MPI_INT, 0, 1, WORLD); // 0: sent 0 t1 8B #1
    SHOW(MPI_Request_free(&r)); // 0: cancelled t1
}

static void have_an_absent_neighbour(void) {
    const int neighbours[] = {0, MPI_PROC_NULL}, weights[] = {1, 1};
    MPI_Comm graph;
    MPI_Dist_graph_create_adjacent(WORLD, 2, neighbours, weights, 2, neighbours, weights, MPI_INFO_NULL, 0, &graph); // any
    MPI_Neighbor_alltoall(out, 1, MPI_INT, in, 1, MPI_INT, graph); // 0: neighbor_alltoall 4/4B
    MPI_Comm_free(&graph);
}

static void give_no_room_for_results(void) {
    int number = 0;
    SHOW(MPI_Isend(out, 1, MPI_INT, 0, 2, WORLD, NULL)); // any
    SHOW(MPI_Irecv(in, 1, MPI_INT, 0, 2, WORLD, NULL)); // any
    SHOW(MPI_Send_init(out, 1, MPI_INT, 0, 2, WORLD, NULL));
    SHOW(MPI_Iprobe(0, 2, WORLD, NULL, MPI_STATUS_IGNORE));
    MPI_Irecv(in, 1, MPI_INT, 0, 3, WORLD, &r); // any
    MPI_Send(out, 1, MPI_INT, 0, 3, WORLD); // any
    SHOW(MPI_Test(&r, NULL, MPI_STATUS_IGNORE));
    SHOW(MPI_Waitany(1, &r, NULL, MPI_STATUS_IGNORE));
    SHOW(MPI_Waitsome(1, &r, NULL, &number, MPI_STATUSES_IGNORE));
    SHOW(MPI_Recv(in, 1, MPI_INT, 0, 4, WORLD, NULL));
    SHOW(MPI_Probe(0, 4, WORLD, NULL));
    SHOW(MPI_Testany(1, &r, &number, &(int){0}, NULL));
    SHOW(MPI_Wait(&r, MPI_STATUS_IGNORE)); // 0: received 0 t3 4B #1
}

int main(int argc, char **argv) {
    MPI_Errhandler handler;
    MPI_Init(&argc, &argv);
    MPI_Comm_create_errhandler(handle, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
    free_what_did_not_fit();
    have_an_absent_neighbour();
    give_no_room_for_results();
    MPI_Finalize(); // any
}
