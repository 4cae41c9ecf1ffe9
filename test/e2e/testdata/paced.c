/* Runs one region, prints "ready", waits for its input to end, runs REGIONS
 * more, and prints "done". */
#include <stdio.h>

#ifndef REGIONS
#define REGIONS 20000
#endif

static volatile int work;

int main(void) {
    for (int i = 0; i <= REGIONS; i++) {
#pragma omp parallel num_threads(1)
        work = 1;
        if (i == 0) {
            puts("ready");
            fflush(stdout);
            getchar();
        }
    }
    puts("done");
    return 0;
}
