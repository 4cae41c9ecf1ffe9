/* Runs 300 short threads in turn, each with one region, with no descriptors open. */
#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <unistd.h>

static volatile int work;

static void *run(void *unused) {
#pragma omp parallel num_threads(1)
    work = 1;
    return unused;
}

int main(void) {
    run(NULL);
    closefrom(3);
    for (int i = 0; i < 300; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, run, NULL) != 0 || pthread_join(thread, NULL) != 0)
            return 1;
    }
    return dup(0) == 3 ? 0 : 2; /* the probe holds no descriptor */
}
