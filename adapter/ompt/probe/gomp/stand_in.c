/* Stands in for libgomp. It takes libomp along as a dependency, makes that behave
 * as libgomp does where programs can tell, and lets the probe see which region
 * is starting. */
#include "stand_in.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

size_t kmp_get_stacksize_s(void); /* starts the runtime, and no threads */

/* libgomp reads the environment as it is loaded, and this has libomp do so too.
 * It gets one more setting, which neither the program nor its children see: left
 * alone, it undoes whatever a region did to the rounding mode and to flushing
 * denormals. The copy is never freed, since another thread may be reading it. */
__attribute__((constructor)) static void start(void) {
    char **original = environ;
    size_t count = 0;
    while (original && original[count])
        count++;
    char **extended = calloc(count + 2, sizeof *extended);
    if (extended) {
        for (size_t i = 0; i < count; i++)
            extended[i] = original[i];
        extended[count] = "KMP_INHERIT_FP_CONTROL=false";
        environ = extended;
    }
    kmp_get_stacksize_s();
    environ = original;
}

/* libomp's clock is the wall clock, in microseconds. */
static double seconds(int (*read)(clockid_t, struct timespec *)) {
    struct timespec time;
    read(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

EXPORT double omp_get_wtime(void) { return seconds(clock_gettime); }
EXPORT double omp_get_wtime_(void) { return seconds(clock_gettime); }
EXPORT double omp_get_wtick(void) { return seconds(clock_getres); }
EXPORT double omp_get_wtick_(void) { return seconds(clock_getres); }

/* The address that libomp reports is a poor name for a region that gcc built: the
 * call has the line of the statement before it, may be shared with another region,
 * and inside a task may be the outer region's. The body is always the region's own. */
static __thread struct weft_gomp_region starting;

EXPORT struct weft_gomp_region weft_gomp_take_region(void) {
    struct weft_gomp_region region = starting;
    starting.body = starting.caller = NULL;
    return region;
}

#define LIST(...) __VA_ARGS__

/* All but one of them return nothing, which the caller of any other ignores. */
#define STARTS_REGION(name, parameters, arguments)                                          \
    static unsigned (*real_##name)(void (*)(void *), void *, unsigned, LIST parameters);    \
    __attribute__((constructor)) static void find_##name(void) {                            \
        *(void **)&real_##name = dlvsym(RTLD_NEXT, #name, "VERSION");                       \
    }                                                                                       \
    EXPORT unsigned name(void (*body)(void *), void *data, unsigned size, LIST parameters) { \
        starting = (struct weft_gomp_region){(const void *)body, __builtin_return_address(0)}; \
        return real_##name(body, data, size, LIST arguments);                               \
    }

#define STARTS_CHUNKED_LOOP(name) \
    STARTS_REGION(name, (long first, long end, long step, long chunk, unsigned flags), (first, end, step, chunk, flags))
#define STARTS_RUNTIME_LOOP(name) \
    STARTS_REGION(name, (long first, long end, long step, unsigned flags), (first, end, step, flags))

STARTS_REGION(GOMP_parallel, (unsigned flags), (flags))
STARTS_REGION(GOMP_parallel_reductions, (unsigned flags), (flags))
STARTS_REGION(GOMP_parallel_sections, (unsigned count, unsigned flags), (count, flags))
STARTS_CHUNKED_LOOP(GOMP_parallel_loop_static)
STARTS_CHUNKED_LOOP(GOMP_parallel_loop_dynamic)
STARTS_CHUNKED_LOOP(GOMP_parallel_loop_guided)
STARTS_CHUNKED_LOOP(GOMP_parallel_loop_nonmonotonic_dynamic)
STARTS_CHUNKED_LOOP(GOMP_parallel_loop_nonmonotonic_guided)
STARTS_RUNTIME_LOOP(GOMP_parallel_loop_runtime)
STARTS_RUNTIME_LOOP(GOMP_parallel_loop_nonmonotonic_runtime)
STARTS_RUNTIME_LOOP(GOMP_parallel_loop_maybe_nonmonotonic_runtime)

typedef void task_t(void (*body)(void *), void *data, void (*copy)(void *, void *), long size, long alignment,
                    bool deferred, unsigned flags, void **dependences, int priority, void *detach);
static task_t *real_task;

__attribute__((constructor)) static void find_task(void) { *(void **)&real_task = dlvsym(RTLD_NEXT, "GOMP_task", "VERSION"); }

EXPORT void GOMP_task(void (*body)(void *), void *data, void (*copy)(void *, void *), long size, long alignment,
                      bool deferred, unsigned flags, void **dependences, int priority, void *detach) {
    enum { HAS_DEPENDENCES = 8 };
    /* An iterator can leave the list empty, and libomp aborts on that. */
    if (flags & HAS_DEPENDENCES && !dependences[0] && !dependences[1])
        flags &= ~(unsigned)HAS_DEPENDENCES;
    starting = (struct weft_gomp_region){(const void *)body, __builtin_return_address(0)};
    real_task(body, data, copy, size, alignment, deferred, flags, dependences, priority, detach);
    starting.body = NULL; /* if tasks are not recorded, nobody has taken it */
}
