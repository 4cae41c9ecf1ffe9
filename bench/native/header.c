/* Prints the nanoseconds of CPU for each of so many of weft.h's scopes. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <weft.h>

WEFT_STREAM(bench, "bench", "1");

int main(int argc, char **argv) {
    long count = argc > 1 ? atol(argv[1]) : 1;
    clock_t start = clock();
    for (long i = 0; i < count; i++) {
        WEFT_SCOPE(bench, "scope");
        __asm__ volatile("" ::: "memory");
    }
    printf("%f 0\n", (double)(clock() - start) * 1e9 / CLOCKS_PER_SEC / (double)count);
    return 0;
}
