/* Runs 10 regions, and prints the size of the team. */
#include <omp.h>
#include <stdio.h>

int main(void) {
    int size = 0;
    for (int i = 0; i < 10; i++) {
#pragma omp parallel
        if (omp_get_thread_num() == 0)
            size = omp_get_num_threads();
    }
    printf("%d\n", size);
    return 0;
}
