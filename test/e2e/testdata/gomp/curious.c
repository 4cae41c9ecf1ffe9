/* A program without OpenMP that looks for some, and opens a library on its own search path. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

extern void omp_set_lock(void *) __attribute__((weak));

int main(void) {
    printf("%d %d %d ", dlsym(RTLD_DEFAULT, "GOMP_parallel") != NULL, dlsym(RTLD_DEFAULT, "omp_get_thread_num") != NULL,
           omp_set_lock != NULL);
    printf("%d %d ", dlopen("libnear.so", RTLD_NOW) != NULL, dlopen("$ORIGIN/near/libnear.so", RTLD_NOW) != NULL);
    puts(dlopen("libabsent.so", RTLD_NOW) ? "found" : dlerror());
    return 0;
}
