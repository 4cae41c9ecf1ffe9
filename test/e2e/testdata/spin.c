/* Runs as many regions as its argument says, on one thread. Each gives 8 events. */
#include <stdlib.h>

int main(int argc, char **argv) {
    static volatile int work;
    for (long left = argc > 1 ? atol(argv[1]) : 0; left > 0; left--) {
#pragma omp parallel num_threads(1)
        for (int i = 0; i < 2; i++) {
#pragma omp masked
            work = work + 1;
        }
    }
}
