/* Spends time under each kind of frame. The arguments are libraries to load, call and unload in turn. */
#include <alloca.h>
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

enum { MS = 100 };

FUNCTION void realigned(int size) {
    _Alignas(64) char aligned[64];
    USE(aligned);
    USE(alloca(size));
    spin(MS);
}

FUNCTION void recursive(int depth) {
    if (depth > 1) recursive(depth - 1);
    else spin(MS);
    USE(depth);
}

FUNCTION int compare(const void *a, const void *b) {
    spin(MS);
    return *(const int *)a - *(const int *)b;
}

FUNCTION void sorts(void) {
    int numbers[] = {2, 1};
    qsort(numbers, 2, sizeof *numbers, compare);
}

FUNCTION void handler(int number) {
    USE(number);
    spin(MS);
}

FUNCTION void signals(void) {
    signal(SIGUSR1, handler);
    raise(SIGUSR1);
}

/* Its time goes to the vdso, and a little to the procedure linkage table. */
FUNCTION void clocks(void) {
    struct timespec now;
    for (long end = cpu_ms() + MS; cpu_ms() < end;)
        for (int i = 0; i < 10000; i++) clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
}

FUNCTION void *worker(void *unused) {
    spin(MS);
    return unused;
}

FUNCTION void threads(void) {
    pthread_t all[2];
    for (int i = 0; i < 2; i++) pthread_create(&all[i], NULL, worker, NULL);
    for (int i = 0; i < 2; i++) pthread_join(all[i], NULL);
}

FUNCTION void forks(void) {
    if (fork() == 0) {
        spin(MS);
        _exit(0);
    }
    wait(NULL);
}

FUNCTION void loads(const char *path) {
    void *library = dlopen(path, RTLD_LAZY);
    ((void (*)(void (*)(long), long))dlsym(library, "entry"))(spin, MS);
    dlclose(library);
}

FUNCTION int main(int argc, char **argv) {
    realigned(argc);
    recursive(3);
    sorts();
    signals();
    clocks();
    threads();
    forks();
    for (int i = 1; i < argc; i++) loads(argv[i]);
    return 0;
}
