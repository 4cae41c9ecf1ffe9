/* Two sets of tasks, of which every one of the second follows every one of the first.
 * The last of each set is slow, so the critical path is those two. */
#include <stdlib.h>
#include <unistd.h>

enum { SLOW_US = 200000 };

static int shared;

int main(int argc, char **argv) {
    int tasks = argc > 1 ? atoi(argv[1]) : 2000;
#pragma omp parallel num_threads(2)
#pragma omp single
    {
        for (int i = 1; i < tasks; i++) {
#pragma omp task depend(in : shared) // reader
            __asm__ volatile("");
        }
#pragma omp task depend(in : shared) // slow reader
        usleep(SLOW_US);
        for (int i = 1; i < tasks; i++) {
#pragma omp task depend(mutexinoutset : shared) // writer
            shared++;
        }
#pragma omp task depend(mutexinoutset : shared) // slow writer
        usleep(SLOW_US);
    }
    return shared != tasks - 1;
}
