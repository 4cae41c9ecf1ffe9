/* Ten taskgroups, in each of which three tasks are cancelled before they start, and a target
 * nowait that computes inside a taskwait. Run it with OMP_CANCELLATION=true. */
#include <unistd.h>

static volatile int work;

int main(void) {
#pragma omp parallel num_threads(1)
    {
        for (int i = 0; i < 10; i++) {
#pragma omp taskgroup
            {
#pragma omp task // discarded
                work = 1;
#pragma omp task if (0)
                {
#pragma omp cancel taskgroup
                }
#pragma omp taskloop num_tasks(2) nogroup // never made
                for (int k = 0; k < 2; k++)
                    work = 1;
            }
        }
        int value = 0, copy[2] = {1, 2};
#pragma omp task depend(out : value) shared(value)
        value = 1;
#pragma omp target teams nowait depend(in : value) map(value) firstprivate(copy) num_teams(2) // target
        usleep(50000 * value * copy[0]);
#pragma omp taskwait
    }
    return work;
}
