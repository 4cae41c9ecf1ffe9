/* Runs rounds of 100 regions, and has each round written out and prints a line for it,
 * until its input ends. */
#include <omp.h>
#include <poll.h>
#include <stdio.h>

static volatile int work;

int main(void) {
    do {
        for (int i = 0; i < 100; i++) {
#pragma omp parallel num_threads(1)
            work = 1;
        }
        omp_control_tool(omp_control_tool_flush, 0, NULL);
        puts("ready");
        fflush(stdout);
    } while (poll(&(struct pollfd){.events = POLLIN}, 1, 2) == 0);
    return 3;
}
