/* Has the runtime unload its tool, and then lets the thread that used it exit. */
#include <omp.h>
#include <pthread.h>

static volatile int work;

static void *run(void *unused) {
#pragma omp parallel num_threads(2)
    work = 1;
    work = omp_pause_resource_all(omp_pause_hard);
    return unused;
}

int main(void) {
    pthread_t thread;
    return pthread_create(&thread, NULL, run, NULL) || pthread_join(thread, NULL) || work;
}
