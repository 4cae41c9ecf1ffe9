/* fails HOW: each rank raises 500 marks. Then rank 1 raises one more, and aborts the job or
 * crashes. If HOW is "hang", it prints "ready" instead, and all ranks ignore SIGTERM. */
#include "weft.h"

#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

WEFT_STREAM(app, "app", "1");

int main(int argc, char **argv) {
    const char *how = argv[1];
    if (strcmp(how, "hang") == 0)
        signal(SIGTERM, SIG_IGN);
    MPI_Init(&argc, &argv);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < 500; i++)
        WEFT_MARK(app, "step");
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1) {
        WEFT_MARK(app, "last");
        if (strcmp(how, "abort") == 0)
            MPI_Abort(MPI_COMM_WORLD, 3);
        if (strcmp(how, "crash") == 0) {
            signal(SIGSEGV, SIG_DFL); /* an MPI may have a handler */
            raise(SIGSEGV);
        }
        dprintf(STDOUT_FILENO, "ready\n");
    }
    for (;;)
        pause();
}
