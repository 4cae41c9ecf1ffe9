/* Runs 5 regions, forks a child that runs 7, and runs 5 more. */
#include <omp.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int work;

static void regions(int count) {
    for (int i = 0; i < count; i++) {
#pragma omp parallel num_threads(2)
        work = 1;
    }
}

int main(void) {
    regions(5);
#ifndef __clang__ /* libgomp's child would wait for workers that only its parent has */
    omp_pause_resource_all(omp_pause_soft);
#endif
    pid_t child = fork();
    if (child == 0) {
        regions(7);
        return 0;
    }
    regions(5);
    int status;
    return waitpid(child, &status, 0) != child || status != 0;
}
