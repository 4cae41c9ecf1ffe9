/* The only thread does 200 ms of work while it is in a taskwait. */
#include <omp.h>
#include <stdatomic.h>
#include <unistd.h>

static atomic_bool done;

int main(void) {
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 0) {
#pragma omp task
        usleep(200 * 1000);
#pragma omp taskwait // taskwait
        done = 1;
    } else {
        while (!done) /* kept away from the task */
            usleep(1000);
    }
    return 0;
}
