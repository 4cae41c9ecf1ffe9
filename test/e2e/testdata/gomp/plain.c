/* A library that calls nothing but what weft interposes, so that no binding shows its runtime. */
#include <dlfcn.h>

static _Atomic int threads;

/* Returns 3, if its regions run on the runtime that it names. */
int team(void) {
    void (*set_threads)(int) = (void (*)(int))dlsym(dlopen("libgomp-a.so", RTLD_NOW | RTLD_NOLOAD), "omp_set_num_threads");
    set_threads(3);
#pragma omp parallel
    threads++;
    return threads;
}
