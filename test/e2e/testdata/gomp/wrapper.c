/* Another tool that interposes libgomp: it says so at each region. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

typedef void parallel_t(void (*body)(void *), void *data, unsigned threads, unsigned flags);

void GOMP_barrier(void) { ((void (*)(void))dlsym(RTLD_NEXT, "GOMP_barrier"))(); }
int omp_get_thread_num(void) { return ((int (*)(void))dlsym(RTLD_NEXT, "omp_get_thread_num"))(); }

void GOMP_parallel(void (*body)(void *), void *data, unsigned threads, unsigned flags) {
    putchar('+');
    ((parallel_t *)dlsym(RTLD_NEXT, "GOMP_parallel"))(body, data, threads, flags);
}
