/* A program of fine-grained tasks.
 *
 *   tasks DEPTH STEPS
 *
 * It splits its work in two DEPTH times, with a task for each half, and each of the last
 * takes STEPS steps of arithmetic. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static uint64_t split(uint64_t seed, int depth, long steps) {
    if (depth == 0) {
        for (long i = 0; i < steps; i++)
            seed = seed * seed + 1;
        return seed;
    }
    uint64_t left = 0, right = 0;
#pragma omp task shared(left)
    left = split(2 * seed, depth - 1, steps);
#pragma omp task shared(right)
    right = split(2 * seed + 1, depth - 1, steps);
#pragma omp taskwait
    return left + right;
}

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
#pragma omp parallel
#pragma omp single
    printf("%llu\n", (unsigned long long)split(1, atoi(argv[1]), atol(argv[2])));
    return 0;
}
