/* Regions that the runtime's own addresses do not tell apart. */
#include <omp.h>

static volatile int work;

__attribute__((noinline)) static void in_task(void) {
#pragma omp parallel num_threads(2) // in a task
    work = 1;
}

__attribute__((noinline)) static void either(int which) {
    if (which) {
#pragma omp parallel num_threads(2) // then
        work = 2;
    } else {
#pragma omp parallel num_threads(2) // else
        work = 3;
    }
}

int main(void) {
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2) // tasks
    for (int i = 0; i < 10; i++) {
#pragma omp task
        in_task();
    }
#pragma omp parallel num_threads(2) // outer
#pragma omp parallel num_threads(2) // inner
    work = 4;
    for (work = 0; work < 3;) {
        int next = work + 1;
        either(next == 1);
        work = next;
    }
    return 0;
}
