#include <time.h>

static volatile unsigned sink;

static inline double thread_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

/* Defines a function that computes for so many milliseconds of its thread's CPU time. */
#define BURNER(name)                                            \
    static __attribute__((noipa)) void name(int ms) {           \
        for (double end = thread_ms() + ms; thread_ms() < end;) \
            for (int i = 0; i < 100000; i++) sink += i;         \
    }
