/* A program that does nothing but raise OpenMP callbacks.
 *
 *   regions REGIONS STARTERS TEAM MIXED
 *
 * Each of STARTERS threads runs REGIONS regions with a team of TEAM threads. They
 * hold two barriers or, if MIXED is 1, a loop, a critical section and a task. */
#include <pthread.h>
#include <stdlib.h>

static long regions;
static int team, mixed;
static volatile int work;

static void mixture(void) {
#pragma omp for schedule(dynamic)
    for (int i = 0; i < 2; i++)
        work = i;
#pragma omp critical
    work = 2;
#pragma omp task
    work = 3;
#pragma omp taskwait
}

static void *run(void *unused) {
    for (long i = 0; i < regions; i++) {
#pragma omp parallel num_threads(team)
        if (mixed) {
            mixture();
        } else {
#pragma omp barrier
#pragma omp barrier
        }
    }
    return unused;
}

int main(int argc, char **argv) {
    if (argc != 5)
        return 2;
    regions = atol(argv[1]);
    int starters = atoi(argv[2]);
    team = atoi(argv[3]);
    mixed = atoi(argv[4]);
    /* The first region starts the runtime and the tool on the main thread. */
#pragma omp parallel num_threads(team)
    {
#pragma omp barrier
    }
    pthread_t others[starters];
    for (int i = 1; i < starters; i++)
        if (pthread_create(&others[i], NULL, run, NULL) != 0)
            return 1;
    run(NULL);
    for (int i = 1; i < starters; i++)
        pthread_join(others[i], NULL);
    return 0;
}
