/* A library whose functions go wrong unless all their calls reach one runtime. Each ends in a
 * call, which the compiler makes a jump. */
#include <omp.h>

static _Atomic int threads;
static volatile int work;

/* Returns 3, if the team that was started is the one that is asked about. */
int team(void) {
    threads = 0;
#pragma omp parallel num_threads(2) // region
    {
        threads |= 1 << omp_get_thread_num();
#pragma omp barrier
    }
    return threads;
}

void exclusive(void (*inside)(void)) {
#pragma omp critical
    {
        if (inside)
            inside();
        work++;
    }
}

void leaf(void) {
#pragma omp critical
    work++;
}

#ifdef EACH
/* gcc starts and ends this loop with calls, and makes none for its iterations. */
void each(void (*inside)(void)) {
    int sum = 0;
#pragma omp parallel num_threads(2)
#pragma omp for reduction(task, + : sum)
    for (int i = 0; i < 2; i++)
        inside();
    work = sum;
}
#endif

#ifdef EARLY
void elsewhere(void);

/* dlopen holds its lock while this runs, and the worker is the first to call another library. */
__attribute__((constructor)) static void start(void) {
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1)
        elsewhere();
}
#endif
