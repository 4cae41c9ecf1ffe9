/* What libomp does not give a program unasked: as much stack as ulimit -s allows and, where
 * threads sleep while they wait, a thread for each task. */
#include <omp.h>
#include <stdio.h>
#include <unistd.h>

static __attribute__((noinline)) int deep(void) {
    volatile char scratch[80 << 20];
    for (long i = sizeof scratch - 1; i >= 0; i -= 4096)
        scratch[i] = 1;
    return scratch[sizeof scratch - 1];
}

int main(int argc, char **argv) {
    (void)argv;
    _Atomic int done = 0, running = 0;
#pragma omp parallel num_threads(2)
    done += deep();
#pragma omp parallel num_threads(4) if (argc > 1)
#pragma omp single
    for (int i = 0; i < omp_get_num_threads(); i++) {
#pragma omp task
        for (running++; running < omp_get_num_threads();)
            usleep(100);
    }
    printf("%d %d\n", (int)done, (int)running);
    return 0;
}
