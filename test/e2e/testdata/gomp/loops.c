/* Every way in which gcc shares a loop out through libgomp. It prints how many loops it ran,
 * and how many iterations. */
#include <stdbool.h>
#include <stdio.h>

static _Atomic long loops, iterations;
static volatile int size = 100;

#define PRAGMA(text) _Pragma(#text)
#define ONE(directive, type, from, test, step) \
    PRAGMA(directive) for (type i = from; i test; i step) iterations++;

/* Up, down, and empty. */
#define RANGES(directive, type)                  \
    ONE(directive, type, 0, < n, ++)             \
    ONE(directive, type, n, > 2, -= 3)           \
    ONE(directive, type, 5, < n, += 7)           \
    ONE(directive, type, n, < n / 2, ++)

#define SHARED(...)                                                    \
    PRAGMA(omp parallel num_threads(2)) {                              \
        long n = size;                                                 \
        RANGES(omp for __VA_ARGS__, long)                              \
    }                                                                  \
    PRAGMA(omp parallel num_threads(2)) {                              \
        unsigned long long n = size;                                   \
        RANGES(omp for __VA_ARGS__, unsigned long long)                \
    }                                                                  \
    loops += 8;

/* gcc makes one call of a combined construct only if its bounds are constants. */
#define COMBINED(...)                                                  \
    ONE(omp parallel for num_threads(2) __VA_ARGS__, int, 90, > 0, -= 4) \
    loops++;

#define WITH_EACH_SCHEDULE(run, ...)                  \
    run(schedule(dynamic, 3) __VA_ARGS__)             \
    run(schedule(guided) __VA_ARGS__)                 \
    run(schedule(runtime) __VA_ARGS__)                \
    run(schedule(monotonic : dynamic) __VA_ARGS__)    \
    run(schedule(monotonic : guided, 2) __VA_ARGS__)  \
    run(schedule(monotonic : runtime) __VA_ARGS__)

static long sum;

static void with_reductions(void) {
#pragma omp parallel num_threads(2)
    {
        long n = size;
        unsigned long long m = size;
        ONE(omp for schedule(dynamic, 2) reduction(task, + : sum), long, 0, < n, ++)
        ONE(omp for schedule(guided) reduction(task, + : sum), unsigned long long, m, > 0, --)
        ONE(omp for schedule(runtime) ordered reduction(task, + : sum), long, 0, < n, += 2)
    }
    loops += 3;
}

/* Only the outermost loop is shared out. The wait has more arguments than there are registers. */
#define DOACROSS(type, ...)                                                          \
    PRAGMA(omp parallel for num_threads(2) ordered(8) __VA_ARGS__)                   \
    for (type i = 1; i < (type)size; i++)                                            \
        for (int a = 0; a < 1; a++) for (int b = 0; b < 1; b++) for (int c = 0; c < 1; c++) \
        for (int d = 0; d < 1; d++) for (int e = 0; e < 1; e++) for (int f = 0; f < 1; f++) \
        for (int g = 0; g < 3; g++) {                                                \
            PRAGMA(omp ordered depend(sink : i - 1, a, b, c, d, e, f, g))            \
            if (chain[g]++ % 99 != (long)i - 1)                                      \
                __builtin_trap();                                                    \
            iterations += g == 0;                                                    \
            PRAGMA(omp ordered depend(source))                                       \
        }                                                                            \
    loops++;

static void doacross(void) {
    static long chain[3];
    DOACROSS(long, schedule(static, 1))
    DOACROSS(long, schedule(dynamic))
    DOACROSS(unsigned long long, schedule(guided))
    DOACROSS(unsigned long long, schedule(runtime))
}

/* As gcc before 4.9 built a combined loop. */
void GOMP_parallel_loop_dynamic_start(void (*body)(void *), void *data, unsigned threads, long start, long end, long step, long chunk);
bool GOMP_loop_dynamic_next(long *from, long *to);
void GOMP_loop_end_nowait(void);
void GOMP_parallel_end(void);

static void old_body(void *counter) {
    for (long from, to; GOMP_loop_dynamic_next(&from, &to);)
        *(_Atomic long *)counter += to - from;
    GOMP_loop_end_nowait();
}

int main(void) {
    WITH_EACH_SCHEDULE(SHARED)
    WITH_EACH_SCHEDULE(SHARED, ordered)
    SHARED(schedule(nonmonotonic : runtime) nowait)
    SHARED(schedule(static, 2) ordered)
    WITH_EACH_SCHEDULE(COMBINED)
    COMBINED(schedule(nonmonotonic : runtime))
    with_reductions();
    doacross();
    GOMP_parallel_loop_dynamic_start(old_body, &iterations, 2, 0, 20, 1, 3);
    old_body(&iterations);
    GOMP_parallel_end();
    printf("%ld %ld\n", loops + 1, (long)iterations);
    return 0;
}
