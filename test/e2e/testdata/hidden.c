/* Constructs for which libomp starts regions of its own. */
#include <unistd.h>

int main(void) {
#pragma omp teams num_teams(2) thread_limit(2) // teams
#pragma omp parallel num_threads(2) // parallel
    usleep(1);
    for (int i = 0; i < 4; i++) {
#pragma omp target nowait
        usleep(100000);
    }
#pragma omp taskwait
    usleep(200000);
    return 0;
}
