/* What the programs of this folder spend their time in. */
#include <time.h>

/* A function that stays one, under its own name, and whose last call stays a call. */
#ifdef __clang__
#define FUNCTION __attribute__((noinline, disable_tail_calls))
#else
#define FUNCTION __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#endif
#define USE(x) __asm__ volatile("" : : "r"(x) : "memory")

static inline __attribute__((always_inline)) long cpu_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

FUNCTION __attribute__((unused)) static void spin(long ms) {
    for (long end = cpu_ms() + ms; cpu_ms() < end;)
        for (int i = 0; i < 200000; i++) USE(i);
}
