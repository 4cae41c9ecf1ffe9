/* One rank calls MPI in a loop: calls LOOP COUNT. It prints the CPU time of the loop, in nanoseconds. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static double cpu_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void messages(long calls) {
    double out = 1, in;
    MPI_Request request;
    for (long i = 0; i < calls / 3; i++) {
        MPI_Irecv(&in, 1, MPI_DOUBLE, 0, 7, MPI_COMM_WORLD, &request);
        MPI_Send(&out, 1, MPI_DOUBLE, 0, 7, MPI_COMM_WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

static void polls(long calls) {
    int flag;
    for (long i = 0; i < calls; i++)
        MPI_Iprobe(0, 7, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
}

static void collectives(long calls) {
    double out = 1, in;
    for (long i = 0; i < calls; i++)
        MPI_Allreduce(&out, &in, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    void (*loop)(long) = strcmp(argv[1], "messages") == 0 ? messages : strcmp(argv[1], "polls") == 0 ? polls : collectives;
    long calls = atol(argv[2]);
    MPI_Init(&argc, &argv);
    double start = cpu_ns();
    loop(calls);
    printf("loop %.0f\n", cpu_ns() - start);
    MPI_Finalize();
}
