/* Calls that fail, on one rank. It prints all that it can see of them. Only its own communicator survives an error. */
#include "common.h"

#include <errno.h>
#include <setjmp.h>

static MPI_Comm comm;
static MPI_Request r[2];
static MPI_Status statuses[2];
static int handled;
static jmp_buf *escape;

static void handle(MPI_Comm *failed, int *code, ...) {
    (void)failed, (void)code;
    handled++;
    if (escape)
        longjmp(*escape, 1);
}

static void show(int line, int result) {
    int error = errno, class;
    MPI_Error_class(result, &class);
    printf("line %d: class %d, errno %d, handled %d, null %d %d, tags %d %d\n", line, class, error, handled,
           r[0] == MPI_REQUEST_NULL, r[1] == MPI_REQUEST_NULL, statuses[0].MPI_TAG, statuses[1].MPI_TAG);
}
#define SHOW(call) (errno = EDOM, show(__LINE__, call))

static void refused(void) {
    MPI_Datatype uncommitted;
    MPI_Type_vector(2, 1, 2, MPI_INT, &uncommitted);
    SHOW(MPI_Send(out, 1, MPI_INT, 5, 1, comm)); // 0: error
    SHOW(MPI_Send(out, 1, MPI_INT, 0, -7, comm)); // 0: error
    SHOW(MPI_Send(out, -1, MPI_INT, 0, 1, comm)); // 0: error
    SHOW(MPI_Isend(out, 1, MPI_DATATYPE_NULL, 0, 1, comm, &r[0])); // 0: error
    SHOW(MPI_Send(out, 1, uncommitted, 0, 1, comm)); // 0: sent 0 t1 8B #1, withdrawn 0 t1 8B #1, error
    SHOW(MPI_Isend(NULL, 1, MPI_INT, 0, 1, comm, &r[0])); // 0: sent 0 t1 4B #1, withdrawn 0 t1 4B #1, error
    SHOW(MPI_Recv(in, 1, MPI_INT, 5, 1, comm, statuses)); // 0: error
    SHOW(MPI_Irecv(NULL, 1, MPI_INT, 0, 1, comm, &r[0])); // 0: posted 0 t1, cancelled t1, error
    SHOW(MPI_Probe(5, 1, comm, statuses)); // 0: error
    SHOW(MPI_Bcast(in, 1, MPI_INT, 5, comm)); // 0: error
    SHOW(MPI_Sendrecv(out, 1, MPI_INT, 0, 1, in, 1, MPI_INT, 0, 1, comm, statuses)); // 0: sent 0 t1 4B #1, received 0 t1 4B #1
    SHOW(MPI_Barrier(comm)); // 0: barrier 0/0B
    MPI_Type_free(&uncommitted);
}

static void send_two(int tag) {
    MPI_Bsend(out, 2, MPI_INT, 0, tag, comm); // any
}

/* A message that does not fit is still taken. */
static void truncated(void) {
    static char buffer[4096];
    MPI_Buffer_attach(buffer, sizeof buffer);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN); /* for MPICH's waits */
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    send_two(2);
    SHOW(MPI_Recv(in, 1, MPI_INT, 0, 2, comm, MPI_STATUS_IGNORE)); // any
    send_two(2);
    MPI_Irecv(in, 1, MPI_INT, 0, 2, comm, &r[0]); // any
    SHOW(MPI_Wait(&r[0], MPI_STATUS_IGNORE)); // any
    for (int i = 0; i < 2; i++) {
        send_two(3);
        send_two(2);
        MPI_Irecv(in, 2, MPI_INT, 0, 3, comm, &r[0]); // any
        MPI_Irecv(in + 2, 1, MPI_INT, 0, 2, comm, &r[1]); // any
        SHOW(MPI_Waitall(2, r, i ? statuses : MPI_STATUSES_IGNORE)); // any
    }
    send_two(2);
    send_two(3);
    MPI_Irecv(in, 1, MPI_INT, 0, 2, comm, &r[0]); // any
    MPI_Irecv(in + 2, 2, MPI_INT, 0, 3, comm, &r[1]); // any
    SHOW(MPI_Waitall(2, r, MPI_STATUSES_IGNORE)); // any
    send_two(2);
    SHOW(MPI_Recv(in, 2, MPI_INT, 0, 2, comm, statuses)); // 0: received 0 t2 8B #6
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL);
}

static int count_query(void *state, MPI_Status *status) {
    (void)state;
    handled++;
    MPI_Status_set_cancelled(status, 0);
    return MPI_Status_set_elements(status, MPI_BYTE, 0);
}

static int on_free(void *state) { return (void)state, MPI_SUCCESS; }
static int on_cancel(void *state, int is_complete) { return (void)state, (void)is_complete, MPI_SUCCESS; }

/* What is asked about a request may run the program's callback. */
static void generalised(void) {
    MPI_Grequest_start(count_query, on_free, on_cancel, NULL, &r[0]);
    MPI_Grequest_complete(r[0]);
    send_two(4);
    MPI_Irecv(in, 2, MPI_INT, 0, 4, comm, &r[1]); // 0: posted 0 t4
    SHOW(MPI_Waitall(2, r, MPI_STATUSES_IGNORE)); // 0: received 0 t4 8B #1
}

/* MPICH then returns success. */
static void handled_by_the_program(void) {
    jmp_buf back;
    SHOW(MPI_Send(out, 1, MPI_DATATYPE_NULL, 0, 1, comm)); // any
    SHOW(MPI_Recv(in, -1, MPI_INT, 0, 1, comm, statuses)); // any
    escape = &back;
    if (!setjmp(back))
        MPI_Send(out, 1, MPI_INT, 5, 1, comm);
    escape = NULL;
    SHOW(MPI_Sendrecv(out, 1, MPI_INT, 0, 1, in, 1, MPI_INT, 0, 1, comm, statuses)); // 0: sent 0 t1 4B #2, received 0 t1 4B #2
}

int main(int argc, char **argv) {
    MPI_Errhandler handler;
    MPI_Init(&argc, &argv);
    MPI_Comm_dup(WORLD, &comm); // 0: comm_dup 0/0B, defined 0
    MPI_Comm_create_errhandler(handle, &handler);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    r[0] = r[1] = MPI_REQUEST_NULL;
    refused();
    truncated();
    generalised();
    MPI_Comm_set_errhandler(comm, handler);
    handled_by_the_program();
    MPI_Finalize(); // 0: finalize 0/0B
}
