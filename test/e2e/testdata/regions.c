/* regions COUNT: runs COUNT regions of two threads, each with one barrier. */
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    long count = argc > 1 ? atol(argv[1]) : 10, sum = 0;
    for (long i = 0; i < count; i++) {
#pragma omp parallel num_threads(2) // region
        {
#pragma omp barrier // barrier
#pragma omp atomic
            sum++;
        }
    }
    printf("%ld\n", sum);
    return 0;
}
