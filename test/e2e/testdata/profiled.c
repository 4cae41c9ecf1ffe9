/* Spends known CPU times in known functions: alone, with OpenMP, or with -DWITH_MPI as a job. */
#include <time.h>
#ifdef _OPENMP
#include <omp.h>
#endif
#ifdef WITH_MPI
#include <mpi.h>
#endif

#define FUNCTION __attribute__((noipa)) void

static volatile int after_call; /* keeps a last call from becoming a jump */

static inline __attribute__((always_inline)) long cpu_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

#define BURN(ms)                                     \
    for (long end = cpu_ms() + (ms); cpu_ms() < end;) \
        for (volatile int i = 0; i < 100000; i++)

FUNCTION heavy(int ms) {
    BURN(ms); // heavy
}

FUNCTION light(int ms) { BURN(ms); }

FUNCTION descend(int depth) {
    if (depth == 0)
        light(100);
    else
        descend(depth - 1);
    after_call++;
}

#ifdef _OPENMP
FUNCTION transform(int ms) {
#pragma omp parallel num_threads(2)
    light(ms);
    after_call++;
}

FUNCTION density(void) {
    for (int i = 0; i < 30; i++) transform(5);
}

FUNCTION potential(void) {
    for (int i = 0; i < 10; i++) transform(5);
}
#endif

int main(void) {
#if defined(_OPENMP)
    density();
    heavy(400);
    potential();
#elif defined(WITH_MPI)
    int rank;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    light(50);
    if (rank == 1) heavy(600);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
#else
    heavy(300);
    descend(5);
#endif
    return 0;
}
