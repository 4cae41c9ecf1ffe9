/* Point-to-point in every mode, on two ranks. */
#include "common.h"

static MPI_Request r[4];
static MPI_Status status, statuses[4];
static int flag, which, count, indices[4];

static void modes(void) {
    static char buffer[4096];
    void *detached;
    if (rank == 1) {
        MPI_Irecv(in, 9, MPI_INT, 0, 2, WORLD, &r[0]); // 1: posted 0 t2
        MPI_Irecv(in + 9, 9, MPI_INT, 0, 3, WORLD, &r[1]); // 1: posted 0 t3
    }
    MPI_Barrier(WORLD); // *: barrier 0/0B
    if (rank == 0) {
        MPI_Buffer_attach(buffer, sizeof buffer);
        MPI_Rsend(out, 1, MPI_INT, 1, 2, WORLD); // 0: sent 1 t2 4B #1
        MPI_Irsend(out, 2, MPI_INT, 1, 3, WORLD, &r[0]); // 0: sent 1 t3 8B #1
        MPI_Send(out, 3, MPI_INT, 1, 1, WORLD); // 0: sent 1 t1 12B #1
        MPI_Bsend(out, 4, MPI_INT, 1, 1, WORLD); // 0: sent 1 t1 16B #2
        MPI_Ssend(out, 5, MPI_INT, 1, 1, WORLD); // 0: sent 1 t1 20B #3
        MPI_Isend(out, 0, MPI_INT, 1, 4, WORLD, &r[1]); // 0: sent 1 t4 0B #1
        MPI_Ibsend(out, 7, MPI_INT, 1, 5, WORLD, &r[2]); // 0: sent 1 t5 28B #1
        MPI_Issend(out, 8, MPI_INT, 1, 6, WORLD, &r[3]); // 0: sent 1 t6 32B #1
        MPI_Waitall(4, r, MPI_STATUSES_IGNORE); // 0: completed t3, completed t4, completed t5, completed t6
        MPI_Buffer_detach(&detached, &count);
        return;
    }
    MPI_Waitall(2, r, MPI_STATUSES_IGNORE); // 1: received 0 t2 4B #1, received 0 t3 8B #1
    MPI_Recv(in, 9, MPI_INT, 0, 1, WORLD, MPI_STATUS_IGNORE); // 1: received 0 t1 12B #1
    MPI_Recv(in, 9, MPI_INT, MPI_ANY_SOURCE, 1, WORLD, MPI_STATUS_IGNORE); // 1: received 0 t1 16B #2
    MPI_Recv(in, 9, MPI_INT, 0, MPI_ANY_TAG, WORLD, &status); // 1: received 0 t1 20B #3
    CHECK(status.MPI_SOURCE == 0 && status.MPI_TAG == 1 && ints_in(&status) == 5);
    MPI_Irecv(in, 9, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &r[0]); // 1: posted * t*
    MPI_Irecv(in + 9, 9, MPI_INT, MPI_ANY_SOURCE, 5, WORLD, &r[1]); // 1: posted * t5
    MPI_Irecv(in + 18, 9, MPI_INT, 0, MPI_ANY_TAG, WORLD, &r[2]); // 1: posted 0 t*
    MPI_Wait(&r[0], MPI_STATUS_IGNORE); // 1: received 0 t4 0B #1
    MPI_Waitall(3, r, statuses); // 1: received 0 t5 28B #1, received 0 t6 32B #1
    CHECK(statuses[2].MPI_TAG == 6 && ints_in(&statuses[2]) == 8 && r[2] == MPI_REQUEST_NULL);
}

static void both_ways(void) {
    int other = 1 - rank, up = rank == 0 ? 1 : MPI_PROC_NULL, down = rank == 1 ? 0 : MPI_PROC_NULL;
    MPI_Sendrecv(out, 1 + rank, MPI_INT, other, 10, in, 9, MPI_INT, MPI_ANY_SOURCE, 10, WORLD, MPI_STATUS_IGNORE); // 0: sent 1 t10 4B #1, received 1 t10 8B #1 | 1: sent 0 t10 8B #1, received 0 t10 4B #1
    MPI_Sendrecv_replace(in, 3, MPI_INT, other, 10, other, MPI_ANY_TAG, WORLD, &status); // 0: sent 1 t10 12B #2, received 1 t10 12B #2 | 1: sent 0 t10 12B #2, received 0 t10 12B #2
    MPI_Sendrecv(out, 1, MPI_INT, up, 11, in, 9, MPI_INT, down, 11, WORLD, &status); // 0: sent 1 t11 4B #1 | 1: received 0 t11 4B #1
    CHECK(status.MPI_SOURCE == down);
    MPI_Sendrecv(out, 1, MPI_INT, 0, 12, in, 9, MPI_INT, 0, 12, MPI_COMM_SELF, &status); // 0: sent 0 t12 4B #1, received 0 t12 4B #1 | 1: sent 1 t12 4B #1, received 1 t12 4B #1
}

static void nobody(void) {
    MPI_Message message;
    MPI_Send(out, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD);
    MPI_Recv(in, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Irecv(in, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &r[0]);
    MPI_Send_init(out, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &r[1]);
    MPI_Start(&r[1]);
    MPI_Waitall(2, r, statuses);
    MPI_Request_free(&r[1]);
    MPI_Probe(MPI_PROC_NULL, 0, WORLD, &status);
    MPI_Mprobe(MPI_PROC_NULL, 0, WORLD, &message, &status);
    MPI_Mrecv(in, 1, MPI_INT, &message, &status);
}

/* Small sends, and those to nobody, get one handle. */
static void shared_handles(void) {
    if (rank == 1) {
        for (int tag = 20; tag < 23; tag++)
            MPI_Recv(in, 1, MPI_INT, 0, tag, WORLD, &status); // 1: received 0 t20 4B #1, received 0 t21 4B #1, received 0 t22 4B #1
        return;
    }
    MPI_Isend(out, 1, MPI_INT, 1, 20, WORLD, &r[0]); // 0: sent 1 t20 4B #1
    MPI_Isend(out, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &r[1]);
    MPI_Isend(out, 1, MPI_INT, 1, 21, WORLD, &r[2]); // 0: sent 1 t21 4B #1
    MPI_Isend(out, 1, MPI_INT, 1, 22, WORLD, &r[3]); // 0: sent 1 t22 4B #1
    MPI_Wait(&r[1], &status);
    MPI_Wait(&r[2], &status); // 0: completed t21
    MPI_Request copies[] = {r[0], r[3]};
    MPI_Waitall(2, copies, statuses); // 0: completed t20, completed t22
}

static void probes(void) {
    MPI_Message first, second;
    if (rank == 0) {
        for (int i = 1; i <= 5; i++)
            MPI_Send(out, i, MPI_INT, 1, 30, WORLD); // 0: sent 1 t30 4B #1, sent 1 t30 8B #2, sent 1 t30 12B #3, sent 1 t30 16B #4, sent 1 t30 20B #5
        return;
    }
    MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE); // 1: found 0 t30 4B #1
    MPI_Irecv(in, 9, MPI_INT, 0, 30, WORLD, &r[0]); // 1: posted 0 t30
    for (flag = 0; !flag;)
        MPI_Iprobe(0, 30, WORLD, &flag, &status); // 1: found 0 t30 8B #2
    CHECK(ints_in(&status) == 2);
    MPI_Mprobe(0, MPI_ANY_TAG, WORLD, &first, MPI_STATUS_IGNORE); // 1: found 0 t30 8B #2
    for (flag = 0; !flag;)
        MPI_Improbe(MPI_ANY_SOURCE, 30, WORLD, &flag, &second, &status); // 1: found 0 t30 12B #3
    MPI_Wait(&r[0], &status); // 1: received 0 t30 4B #1
    MPI_Mrecv(in, 9, MPI_INT, &first, MPI_STATUS_IGNORE); // 1: received 0 t30 8B #2
    MPI_Imrecv(in, 9, MPI_INT, &second, &r[0]);
    MPI_Wait(&r[0], MPI_STATUS_IGNORE); // 1: received 0 t30 12B #3
    MPI_Irecv(in, 9, MPI_INT, MPI_ANY_SOURCE, 30, WORLD, &r[0]); // 1: posted * t30
    MPI_Probe(0, 30, WORLD, &status); // 1: found 0 t30 20B
    MPI_Wait(&r[0], &status); // 1: received 0 t30 16B #4
    MPI_Recv(in, 9, MPI_INT, 0, 30, WORLD, &status); // 1: received 0 t30 20B #5
}

static void post(int tag) {
    r[0] = r[2] = MPI_REQUEST_NULL;
    MPI_Irecv(in, 9, MPI_INT, 0, tag, WORLD, &r[1]); // 1: posted 0 t40, posted 0 t41, posted 0 t42, posted 0 t43, posted 0 t44, posted 0 t45, posted 0 t46
    flag = count = 0;
}

static void completions(void) {
    if (rank == 0) {
        for (int tag = 40; tag < 47; tag++)
            MPI_Send(out, 1, MPI_INT, 1, tag, WORLD); // 0: sent 1 t40 4B #1, sent 1 t41 4B #1, sent 1 t42 4B #1, sent 1 t43 4B #1, sent 1 t44 4B #1, sent 1 t45 4B #1, sent 1 t46 4B #1
        return;
    }
    post(40);
    MPI_Waitany(3, r, &which, MPI_STATUS_IGNORE); // 1: received 0 t40 4B #1
    CHECK(which == 1);
    MPI_Waitany(3, r, &which, &status);
    post(41);
    MPI_Waitsome(3, r, &count, indices, MPI_STATUSES_IGNORE); // 1: received 0 t41 4B #1
    CHECK(count == 1 && indices[0] == 1);
    MPI_Waitsome(3, r, &count, indices, statuses);
    for (post(42); !flag;)
        MPI_Test(&r[1], &flag, MPI_STATUS_IGNORE); // 1: received 0 t42 4B #1
    for (post(43); !flag;)
        MPI_Testall(3, r, &flag, MPI_STATUSES_IGNORE); // 1: received 0 t43 4B #1
    for (post(44); !flag;)
        MPI_Testany(3, r, &which, &flag, &status); // 1: received 0 t44 4B #1
    for (post(45); count == 0;)
        MPI_Testsome(3, r, &count, indices, statuses); // 1: received 0 t45 4B #1
    CHECK(statuses[0].MPI_TAG == 45);
    for (post(46); !flag;)
        MPI_Request_get_status(r[1], &flag, MPI_STATUS_IGNORE); // 1: received 0 t46 4B #1
    MPI_Wait(&r[1], &status);
    CHECK(status.MPI_TAG == 46);
}

static void persistent(void) {
    if (rank == 0) {
        MPI_Send_init(out, 2, MPI_INT, 1, 50, WORLD, &r[0]);
        MPI_Ssend_init(out, 3, MPI_INT, 1, 51, WORLD, &r[1]);
    } else {
        MPI_Recv_init(in, 9, MPI_INT, 0, 50, WORLD, &r[0]);
        MPI_Recv_init(in + 9, 9, MPI_INT, MPI_ANY_SOURCE, 51, WORLD, &r[1]);
    }
    MPI_Waitall(2, r, statuses);
    MPI_Start(&r[0]); // 0: sent 1 t50 8B #1 | 1: posted 0 t50
    MPI_Waitall(2, r, MPI_STATUSES_IGNORE); // 0: completed t50 | 1: received 0 t50 8B #1
    MPI_Startall(2, r); // 0: sent 1 t50 8B #2, sent 1 t51 12B #1 | 1: posted 0 t50, posted * t51
    MPI_Waitall(2, r, MPI_STATUSES_IGNORE); // 0: completed t50, completed t51 | 1: received 0 t50 8B #2, received 0 t51 12B #1
    MPI_Request_free(&r[0]);
    MPI_Request_free(&r[1]);
}

static void cancels(void) {
    if (rank == 1) {
        MPI_Irecv(in, 9, MPI_INT, 0, 60, WORLD, &r[0]); // 1: posted 0 t60
        MPI_Cancel(&r[0]);
        MPI_Wait(&r[0], MPI_STATUS_IGNORE); // 1: cancelled t60
        MPI_Irecv(in, 9, MPI_INT, MPI_ANY_SOURCE, 60, WORLD, &r[0]); // 1: posted * t60
        MPI_Cancel(&r[0]);
        MPI_Request_free(&r[0]); // 1: cancelled t60
        MPI_Irecv(in, 9, MPI_INT, 0, 61, WORLD, &r[0]); // 1: posted 0 t61
    }
    MPI_Barrier(WORLD); // *: barrier 0/0B
    if (rank == 0) {
        MPI_Isend(out, 1, MPI_INT, 1, 61, WORLD, &r[0]); // 0: sent 1 t61 4B #1
        MPI_Isend(out, 1, MPI_INT, 1, 60, WORLD, &r[1]); // 0: sent 1 t60 4B #1
        MPI_Request_free(&r[1]); // 0: cancelled t60
        MPI_Barrier(WORLD); // 0: barrier 0/0B
        MPI_Cancel(&r[0]);
        memset(&status, 0xff, sizeof status);
        MPI_Wait(&r[0], &status); // 0: completed t61
        return;
    }
    MPI_Recv(in + 9, 9, MPI_INT, 0, 60, WORLD, &status); // 1: received 0 t60 4B #1
    MPI_Cancel(&r[0]);
    MPI_Wait(&r[0], &status); // 1: received 0 t61 4B #1
    MPI_Barrier(WORLD); // 1: barrier 0/0B
}

/* Each type gets the handle of the one before. The last two cover the same memory again and again. */
static void datatypes(void) {
    static char mebibyte[2][1 << 20];
    MPI_Datatype type;
    for (int blocks = 2; blocks <= 3; blocks++) {
        MPI_Type_vector(blocks, 2, 5, MPI_INT, &type);
        MPI_Type_commit(&type);
        if (rank == 0)
            MPI_Isend(out, 2, type, 1, 70, WORLD, &r[0]); // 0: sent 1 t70 32B #1, sent 1 t70 48B #2
        else
            MPI_Irecv(in, 9, type, 0, 70, WORLD, &r[0]); // 1: posted 0 t70, posted 0 t70
        MPI_Type_free(&type);
        MPI_Wait(&r[0], MPI_STATUS_IGNORE); // 0: completed t70, completed t70 | 1: received 0 t70 32B #1, received 0 t70 48B #2
    }
    MPI_Type_create_hvector(4097, 1 << 20, 0, MPI_BYTE, &type);
    MPI_Type_commit(&type);
    if (rank == 0)
        MPI_Send(mebibyte[0], 1, type, 1, 71, WORLD); // 0: sent 1 t71 4296015872B #1
    else
        MPI_Recv(mebibyte[1], 1, type, 0, 71, WORLD, MPI_STATUS_IGNORE); // 1: received 0 t71 4296015872B #1
    MPI_Type_free(&type);
}

static void after_a_free(void) {
    MPI_Comm reversed;
    MPI_Comm_split(WORLD, 0, -rank, &reversed); // *: comm_split 0/0B, defined 1-0
    if (rank == 0)
        MPI_Issend(out, 1, MPI_INT, 0, 80, reversed, &r[0]); // 0: sent 1 t80 4B #1
    else
        MPI_Irecv(in, 1, MPI_INT, MPI_ANY_SOURCE, 80, reversed, &r[0]); // 1: posted * t80
    MPI_Comm_free(&reversed);
    MPI_Wait(&r[0], MPI_STATUS_IGNORE); // 0: completed t80 | 1: received 0 t80 4B #1
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    find_rank();
    modes();
    both_ways();
    nobody();
    shared_handles();
    probes();
    completions();
    persistent();
    cancels();
    datatypes();
    after_a_free();
    MPI_Finalize(); // *: finalize 0/0B
}
