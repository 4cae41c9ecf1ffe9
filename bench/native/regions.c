/* A program that does nothing but raise OpenMP callbacks.
 *
 *   regions REGIONS STARTERS TEAM MIXED
 *
 * Each of STARTERS threads runs REGIONS regions with a team of TEAM threads. They
 * hold two barriers or, if MIXED is 1, a loop, a critical section and a task.
 *
 * Built with -DBATCHES, it prints the nanoseconds of CPU that a region took the main
 * thread in its fastest batch. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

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

static void run_regions(long count) {
    for (long i = 0; i < count; i++) {
#pragma omp parallel num_threads(team)
        if (mixed) {
            mixture();
        } else {
#pragma omp barrier
#pragma omp barrier
        }
    }
}

static void *run(void *unused) {
    run_regions(regions);
    return unused;
}

static double cpu_time(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void run_in_batches(void) {
    enum { BATCH = 2000 };
    double fastest = 1e18;
    for (long done = 0; done < regions; done += BATCH) {
        double start = cpu_time();
        run_regions(BATCH);
        double taken = cpu_time() - start;
        if (taken < fastest)
            fastest = taken;
    }
    printf("%f\n", fastest / BATCH);
}

#ifndef BATCHES
#define BATCHES 0
#endif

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
    if (BATCHES)
        run_in_batches();
    else
        run(NULL);
    for (int i = 1; i < starters; i++)
        pthread_join(others[i], NULL);
    return 0;
}
