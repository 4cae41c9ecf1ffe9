/* Has a barrier and a taskwait, which are all wait, and a taskgroup, which is not. */
#include <unistd.h>

int main(void) {
#pragma omp parallel num_threads(1)
    {
#pragma omp barrier
#pragma omp taskwait
#pragma omp taskgroup
        usleep(1000);
    }
    return 0;
}
