// Many short regions, and then one with phases that have more events than a window reads on.
#include <omp.h>

static void spin(int steps) {
    for (volatile int i = 0; i < steps; i++) {
    }
}

int main(void) {
    for (int i = 0; i < 3000; i++) {
#pragma omp parallel num_threads(2)
        spin(omp_get_thread_num() ? 1000 : 40000);
        if (i == 1000) {
#pragma omp critical // among the regions
            spin(1);
        }
    }
#pragma omp parallel num_threads(2)
    {
#pragma omp barrier
        for (int i = 0; i < 20000 && omp_get_thread_num() == 0; i++) {
#pragma omp critical
            spin(4000);
            if (i == 1000) {
#pragma omp critical(mark) // in the phase
                spin(1);
            }
        }
#pragma omp barrier
        if (omp_get_thread_num() == 1) {
#pragma omp task if (0)
            for (int i = 0; i < 10000; i++) {
#pragma omp task if (0)
                spin(4000);
                if (i == 1000) {
#pragma omp critical(task) // in a task
                    spin(1);
                }
            }
        }
    }
}
