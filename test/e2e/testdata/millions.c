/* millions N LOCKS: computes the Nth Fibonacci number with two tasks to each call,
 * and then initialises, uses and destroys LOCKS locks on all threads at once. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

static long fibonacci(int n) {
    long a, b;
    if (n < 2)
        return n;
#pragma omp task shared(a)
    a = fibonacci(n - 1);
#pragma omp task shared(b) untied
    b = fibonacci(n - 2);
#pragma omp taskwait
    return a + b;
}

int main(int argc, char **argv) {
    int count = atoi(argv[argc - 1]);
    omp_lock_t *locks = calloc((size_t)count, sizeof *locks);
#pragma omp parallel num_threads(2)
    {
#pragma omp single
        printf("%ld\n", fibonacci(atoi(argv[1])));
#pragma omp for
        for (int i = 0; i < count; i++)
            omp_init_lock(&locks[i]);
        for (int i = 0; i < count; i++) {
            omp_set_lock(&locks[i]);
            omp_unset_lock(&locks[i]);
        }
#pragma omp barrier
#pragma omp for
        for (int i = 0; i < count; i++)
            omp_destroy_lock(&locks[i]);
    }
    free(locks);
    return 0;
}
