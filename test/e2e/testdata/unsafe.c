/* Constructs that would go wrong on LLVM's runtime when gcc has built them. run
 * returns 100 if the one that the build chose has worked. */
#include <omp.h>

int run(void) {
    int sum = 0;
#if defined(TARGET)
#pragma omp target teams distribute parallel for reduction(+ : sum) map(sum)
    for (int i = 0; i < 100; i++)
        sum++;
#elif defined(DETACH)
#pragma omp parallel num_threads(2)
#pragma omp single
    {
        omp_event_handle_t event = 0;
#pragma omp task detach(event)
        sum = 100;
        omp_fulfill_event(event);
    }
#elif defined(SCAN)
    static volatile int prefix[100];
#pragma omp parallel for reduction(inscan, + : sum)
    for (int i = 0; i < 100; i++) {
        sum++;
#pragma omp scan inclusive(sum)
        prefix[i] = sum;
    }
    sum = prefix[99];
#elif defined(TASKLOOP)
    volatile long from = 30;
    sum = 100;
#pragma omp taskloop shared(sum)
    for (long i = from; i < 20; i += 2)
        __builtin_trap();
#endif
    return sum;
}
