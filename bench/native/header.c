/* header COUNT: prints the nanoseconds of CPU for each of so many of weft.h's scopes, its allocations, and those for
 * its floor of two reads of the counter. They take turns in batches, so that a slow spell of the machine falls on both. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <weft.h>

WEFT_STREAM(bench, "bench", "1");

enum { BATCH = 50000 };

static double cpu_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static inline void read_counter(void) {
    uint64_t ticks;
#if defined(__x86_64__)
    ticks = __builtin_ia32_rdtsc();
#else
    __asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(ticks));
#endif
    __asm__ volatile("" ::"r"(ticks) : "memory");
}

int main(int argc, char **argv) {
    long count = argc == 2 ? atol(argv[1]) : 0;
    if (count <= 0 || count % BATCH != 0)
        return 2;
    double scopes = 0, reads = 0;
    for (long done = 0; done < count; done += BATCH) {
        double start = cpu_ns();
        for (int i = 0; i < BATCH; i++) {
            WEFT_SCOPE(bench, "assemble the matrix");
            __asm__ volatile("" ::: "memory");
        }
        double middle = cpu_ns();
        for (int i = 0; i < BATCH; i++) {
            read_counter();
            read_counter();
        }
        scopes += middle - start;
        reads += cpu_ns() - middle;
    }
    printf("%f 0 %f\n", scopes / (double)count, reads / (double)count);
    return 0;
}
