/* Reads the clock for two seconds, 30 calls and 8 KiB down its stack, and prints for what share of that
 * time it was interrupted. Another process's turn is left out, and so is a gap far longer than any
 * interrupt's, which is another virtual machine's turn. */
#include <stdio.h>
#include <sys/resource.h>
#include <time.h>

enum { SHORTEST_PAUSE = 500, LONGEST_PAUSE = 250000, RUN = 2000000000 }; /* nanoseconds */

static long now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * 1000000000 + t.tv_nsec;
}

static long preemptions(void) {
    struct rusage used;
    getrusage(RUSAGE_SELF, &used);
    return used.ru_nivcsw;
}

static double watch(void) {
    long running = 0, paused = 0, preempted = preemptions();
    for (long last = now(); running < RUN;) {
        long gap = now() - last;
        if (gap < SHORTEST_PAUSE) {
            running += gap;
            last += gap;
            continue;
        }
        long before = preempted;
        preempted = preemptions();
        if (preempted == before && gap < LONGEST_PAUSE)
            paused += gap;
        last = now();
    }
    return (double)paused / running;
}

__attribute__((noinline)) static double descend(int depth) {
    volatile char frame[256];
    frame[0] = 0;
    double share = depth > 0 ? descend(depth - 1) : watch();
    return share + frame[0];
}

int main(void) {
    printf("%.9f\n", descend(30));
    return 0;
}
