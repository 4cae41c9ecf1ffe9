/* Constructs that few programs have. */
#include <omp.h>
#include <unistd.h>

static volatile int work;

int main(void) {
#pragma omp parallel num_threads(2)
    {
#pragma omp single
        {
            omp_event_handle_t event = 0;
#pragma omp task detach(event) if (0) // detached
            work = 1;
            omp_fulfill_event(event);
#pragma omp taskloop num_tasks(4) // taskloop
            for (int i = 0; i < 40; i++)
                work = i;
        }
#pragma omp for ordered(1)
        for (int i = 0; i < 4; i++) {
#pragma omp ordered depend(sink : i - 1)
#pragma omp ordered depend(source)
        }
#pragma omp for schedule(dynamic) // cancelled
        for (int i = 0; i < 100; i++) {
#pragma omp cancel for
        }
    }
    int sum = 0;
#pragma omp parallel num_threads(1) reduction(+ : sum)
    sum++;
#pragma omp teams distribute num_teams(1)
    for (int i = 0; i < 4; i++)
        work = i;
#pragma omp error at(execution) severity(warning) message("as \"planned\"")
    return sum - 1;
}
