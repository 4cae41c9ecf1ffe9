/* Things that a program can see of its runtime, on which libomp's own ways differ. */
#include <fenv.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

int main(void) {
    setenv("OMP_NUM_THREADS", "7", 1); /* too late */
    int upward = 0;
#pragma omp parallel num_threads(2)
    fesetround(FE_UPWARD);
#pragma omp parallel num_threads(2) reduction(+ : upward)
    upward += fegetround() == FE_UPWARD;
    printf("%d %d %d\n", upward, omp_get_max_threads(), omp_get_wtime() < 1e9);
    return 0;
}
