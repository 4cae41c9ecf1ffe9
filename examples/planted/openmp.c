/* OpenMP problems of known size, on two threads, each with a fixed twin. */
#include "planted.h"
#include <omp.h>

static long imbalance(int fixed) {
    for (int step = 0; step < 4; step++) {
#pragma omp parallel for // imbalance
        for (int i = 0; i < 2; i++)
            work((fixed ? 60 : i == 0 ? 100 : 20) * ms);
    }
    return 4 * 40 * ms;
}

static long contention(int fixed) {
#pragma omp parallel
    for (int step = 0; step < 4; step++) {
        work(fixed ? 50 * ms : 0);
#pragma omp critical // contention
        if (!fixed)
            work(50 * ms);
    }
    return 4 * 50 * ms;
}

static long serial(int fixed) {
#pragma omp parallel // serial
    work((fixed ? 250 : 100) * ms);
    if (!fixed)
        work(300 * ms);
#pragma omp parallel
    work(100 * ms);
    return 150 * ms;
}

static long single(int fixed) {
#pragma omp parallel
    {
        work((fixed ? 250 : 100) * ms);
#pragma omp barrier
#pragma omp single // single
        if (!fixed)
            work(300 * ms);
        work(50 * ms);
    }
    return 150 * ms;
}

static long outlier(int fixed) {
    for (int step = 0; step < 20; step++) {
#pragma omp parallel // outlier
        work((step == 12 && !fixed ? 320 : 20) * ms);
    }
    return 300 * ms;
}

static volatile int cells[2][64];

/* What tiny work costs depends on the machine, so it is timed. The work itself is next to nothing. */
static long tiny_regions(int fixed) {
#pragma omp parallel
    work(200 * ms);
    long start = now();
    for (int step = 0; step < (fixed ? 1 : 100000); step++) {
#pragma omp parallel // tiny_regions
        for (int i = 0; i < (fixed ? 100000 : 1); i++)
            cells[omp_get_thread_num()][0]++;
    }
    return now() - start;
}

static long tiny_tasks(int fixed) {
#pragma omp parallel
    work(200 * ms);
    long start = now();
#pragma omp parallel
#pragma omp single
    for (int step = 0; step < (fixed ? 2 : 200000); step++) {
#pragma omp task // tiny_tasks
        for (int i = 0; i < (fixed ? 100000 : 1); i++)
            cells[omp_get_thread_num()][0]++;
    }
    return now() - start;
}

/* 400 ms of work, of which 300 must be done in turn. Fixed, it is two chains of 200. */
static long chain(int fixed) {
#pragma omp parallel
#pragma omp single
    {
#pragma omp task depend(out : cells[0][0]) // first
        work(50 * ms);
#pragma omp task depend(inout : cells[0][0]) // chain
        work(150 * ms);
#pragma omp task depend(out : cells[1][0]) // aside
        work(100 * ms);
#pragma omp task depend(in : cells[fixed][0]) // last
        work(100 * ms);
    }
    return 100 * ms;
}

int main(int argc, char **argv) {
    static const struct problem problems[] = {
        {"imbalance", imbalance},       {"contention", contention}, {"serial", serial}, {"single", single}, {"outlier", outlier},
        {"tiny_regions", tiny_regions}, {"tiny_tasks", tiny_tasks}, {"chain", chain},   {NULL, NULL},
    };
    omp_set_num_threads(2);
    return plant(problems, argc, argv);
}
