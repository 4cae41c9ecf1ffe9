/* Communicators that two ranks cannot agree on: one that a callback makes, and one with a job that they spawn. */
#include "common.h"

static MPI_Comm hidden;

static int make_hidden(MPI_Comm comm, int key, void *value, void *state) {
    (void)comm, (void)key, (void)value, (void)state;
    return MPI_Comm_dup(WORLD, &hidden);
}

static void use_hidden(void) {
    MPI_Comm carrier;
    int key;
    MPI_Comm_dup(MPI_COMM_SELF, &carrier); // any
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, make_hidden, &key, NULL);
    MPI_Comm_set_attr(carrier, key, NULL);
    MPI_Comm_free(&carrier);
    if (rank == 0)
        MPI_Send(out, 1, MPI_INT, 1, 0, hidden); // 0: defined 0-1, sent 1 t0 4B #1
    else
        MPI_Recv(in, 1, MPI_INT, MPI_ANY_SOURCE, 0, hidden, MPI_STATUS_IGNORE); // 1: defined 0-1, received 0 t0 4B #1
    MPI_Barrier(hidden); // *: barrier 0/0B
}

static void talk_across(MPI_Comm inter, int is_child) {
    if (is_child)
        MPI_Recv(in, 1, MPI_INT, 0, 0, inter, MPI_STATUS_IGNORE);
    else if (rank == 0)
        MPI_Send(out, 1, MPI_INT, 0, 0, inter);
    MPI_Barrier(inter);
    MPI_Comm_disconnect(&inter);
}

int main(int argc, char **argv) {
    MPI_Comm inter;
    MPI_Init(&argc, &argv);
    find_rank();
    MPI_Comm_get_parent(&inter);
    if (inter != MPI_COMM_NULL) {
        talk_across(inter, 1);
    } else if (argc > 1) {
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, WORLD, &inter, MPI_ERRCODES_IGNORE); // any
        talk_across(inter, 0);
    } else {
        use_hidden();
    }
    MPI_Finalize(); // any
}
