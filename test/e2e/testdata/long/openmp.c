/* openmp HOW STEPS: runs an early region, STEPS even steps of a millisecond, and a late region.
 * Each step is a region or, if HOW is "one", a loop in a single region. If HOW is "crash",
 * it then aborts; if "endless", it prints "ready" and goes on until its input ends. */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void step(void) {
#pragma omp for schedule(static) // loop
    for (int i = 0; i < 2; i++)
        usleep(1000);
}

int main(int argc, char **argv) {
    const char *how = argv[1];
    int steps = atoi(argv[argc - 1]), endless = strcmp(how, "endless") == 0;
#pragma omp parallel num_threads(2) // early
    for (int i = 0; i < (strcmp(how, "one") == 0 ? steps : 1); i++)
        step();
    for (int i = 0; strcmp(how, "one") != 0 && (i < steps || (endless && !poll(&(struct pollfd){.events = POLLIN}, 1, 0))); i++) {
#pragma omp parallel num_threads(2) // step
        step();
        if (endless && i == steps)
            dprintf(STDOUT_FILENO, "ready\n");
    }
#pragma omp parallel num_threads(2) // late
    usleep(1);
    if (strcmp(how, "crash") == 0)
        abort();
    puts("done");
    return 0;
}
