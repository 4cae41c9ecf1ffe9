/* A PMPI tool. It counts what it sees, and notices a change of its arguments or of its caller. */
#include <mpi.h>

#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static int sends, waits, ignored_statuses, foreign_callers;

static void note_caller(const void *caller) {
    Dl_info info;
    foreign_callers += !dladdr(caller, &info) || strstr(info.dli_fname, "libweft");
}

int MPI_Send(const void *buffer, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm) {
    note_caller(__builtin_return_address(0));
    int result = PMPI_Send(buffer, count, type, to, tag, comm);
    sends++;
    return result;
}

int MPI_Wait(MPI_Request *request, MPI_Status *status) {
    waits++;
    ignored_statuses += status == MPI_STATUS_IGNORE;
    return PMPI_Wait(request, status);
}

int MPI_Pcontrol(const int level, ...) {
    va_list args;
    va_start(args, level);
    vprintf(va_arg(args, const char *), args);
    va_end(args);
    return MPI_SUCCESS;
}

int MPI_Finalize(void) {
    int rank, all_sends;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    PMPI_Reduce(&sends, &all_sends, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD); // MPI_Reduce
    if (rank == 0)
        printf("tool: %d %d %d %d\n", all_sends, waits, ignored_statuses, foreign_callers);
    return PMPI_Finalize();
}
