/* Another tool that interposes libgomp: it says so at each region. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

typedef void parallel_t(void (*body)(void *), void *data, unsigned threads, unsigned flags);

void GOMP_parallel(void (*body)(void *), void *data, unsigned threads, unsigned flags) {
    putchar('+');
    ((parallel_t *)dlsym(RTLD_NEXT, "GOMP_parallel"))(body, data, threads, flags);
}
