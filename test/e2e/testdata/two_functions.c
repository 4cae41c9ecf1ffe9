// Spends 200 ms of CPU time in one function outside any region, and as much on each thread of a region in another.
#include <time.h>

static volatile unsigned long sink;

static inline __attribute__((always_inline)) void burn(long nanoseconds) {
  struct timespec start, now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
  do {
    for (int i = 0; i < 500000; i++) sink++;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  } while ((now.tv_sec - start.tv_sec) * 1000000000L + now.tv_nsec - start.tv_nsec < nanoseconds);
}

__attribute__((noipa)) static void prepare(void) { burn(200000000); }
__attribute__((noipa)) static void solve(void) { burn(200000000); }

int main(void) {
  prepare();
#pragma omp parallel num_threads(2)
  solve();
  return 0;
}
