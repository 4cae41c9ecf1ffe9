/* Polling loops. The argument chooses one. Each line that polls is printed with the number of its calls. */
#include "common.h"

#include <time.h>
#include <unistd.h>
#include <weft.h>

WEFT_STREAM(own, "own", "1");

static long calls[256];
#define POLL(call) (calls[__LINE__]++, call)

static MPI_Request r[3];
static int flag;

static void post(int tag) { MPI_Irecv(in + tag, 1, MPI_INT, MPI_ANY_SOURCE, tag, WORLD, &r[tag]); }

static void work(long nanoseconds) {
    struct timespec start, now;
    clock_gettime(CLOCK_MONOTONIC, &start);
    do
        clock_gettime(CLOCK_MONOTONIC, &now);
    while ((now.tv_sec - start.tv_sec) * 1000000000 + now.tv_nsec - start.tv_nsec < nanoseconds);
}

static void wait_for_late_sender(void) {
    if (rank == 0) {
        for (int tag = 0; tag < 2; tag++) {
            usleep(200 * 1000);
            MPI_Send(out, 1, MPI_INT, 1, tag, WORLD);
        }
        return;
    }
    post(0);
    while (!flag)
        POLL(MPI_Test(&r[0], &flag, MPI_STATUS_IGNORE)); // alone
    post(1);
    do {
        POLL(MPI_Iprobe(0, 9, WORLD, &flag, MPI_STATUS_IGNORE));
        POLL(MPI_Test(&r[0], &flag, MPI_STATUS_IGNORE));
        POLL(MPI_Testall(2, r, &flag, MPI_STATUSES_IGNORE)); // in turns
    } while (!flag);
}

static void stop_now_and_then(void) {
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 20000; i++)
            POLL(MPI_Iprobe(0, 0, WORLD, &flag, MPI_STATUS_IGNORE)); // gives up
        usleep(150 * 1000);
    }
    MPI_Barrier(WORLD); // after giving up
    for (int i = 0; i < 5000; i++) {
        POLL(MPI_Iprobe(0, 0, WORLD, &flag, MPI_STATUS_IGNORE)); // works
        work(10 * 1000);
    }
    MPI_Barrier(WORLD); // after working
    for (int i = 0; i < 1000; i++) {
        POLL(MPI_Iprobe(0, 0, WORLD, &flag, MPI_STATUS_IGNORE));
        if (i % 100 == 99)
            WEFT_MARK(own, "mark");
    }
}

static void hang(unsigned pause) {
    for (int tag = 0; tag < 3; tag++)
        post(tag);
    ualarm(300 * 1000, 0);
    for (;;) {
        for (int i = 0; i < 3; i++)
            MPI_Test(&r[i], &flag, MPI_STATUS_IGNORE);
        MPI_Iprobe(0, 7, WORLD, &flag, MPI_STATUS_IGNORE);
        if (pause)
            usleep(pause);
    }
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    find_rank();
    if (strcmp(argv[1], "late") == 0)
        wait_for_late_sender();
    else if (strcmp(argv[1], "stops") == 0)
        stop_now_and_then();
    else if (strcmp(argv[1], "exits") == 0)
        for (int i = 0; i < 100; i++)
            POLL(MPI_Iprobe(0, 0, WORLD, &flag, MPI_STATUS_IGNORE));
    else
        hang((unsigned)atoi(argv[2]));
    for (int line = 0; line < 256; line++)
        if (calls[line])
            printf("%d %ld\n", line, calls[line]);
    if (strcmp(argv[1], "exits") != 0)
        MPI_Finalize();
}
