/* Constructs that libgomp shows in a way of its own. Run it with OMP_CANCELLATION=true. */
#include <omp.h>
#include <stdio.h>
#include <unistd.h>

static volatile int work;
static int sum;

static void offload(void) {
    int x = 1;
#pragma omp target data map(x)
    {
#pragma omp target teams num_teams(2) map(x) // target
#pragma omp parallel num_threads(2)
        work = x;
#pragma omp target update from(x)
    }
#pragma omp target enter data map(to : x) nowait
#pragma omp target exit data map(from : x)
#pragma omp taskwait
}

int main(void) {
    int prefix[8], total = 0;
#pragma omp parallel num_threads(2) reduction(task, + : total)
    {
        int value;
#pragma omp single copyprivate(value)
        {
            usleep(100000);
            value = 1;
        }
#pragma omp task in_reduction(+ : total)
        total += value;
#pragma omp scope reduction(task, + : sum)
        sum++;
#pragma omp for reduction(inscan, + : sum)
        for (int i = 0; i < 8; i++) {
            sum++;
#pragma omp scan inclusive(sum)
            prefix[i] = sum;
        }
#pragma omp sections lastprivate(conditional : sum)
        {
#pragma omp section
            sum = 3;
#pragma omp section
            work = 2;
#pragma omp section
            work = 3;
        }
    }
#pragma omp parallel num_threads(1)
    {
#pragma omp for schedule(dynamic)
        for (int i = 0; i < 100; i++) {
#pragma omp cancel for
        }
#pragma omp cancel parallel
    }
    offload();
    omp_pause_resource_all(omp_pause_hard);
#pragma omp parallel num_threads(2)
    work = 1;
    printf("%d %d %d\n", total, prefix[7], sum);
    return 0;
}
