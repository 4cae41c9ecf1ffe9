/* Nested regions, a team of one, and teams. */
#include <omp.h>

static volatile int work;

int main(void) {
    omp_set_max_active_levels(2);
    for (int i = 0; i < 5; i++) {
#pragma omp parallel num_threads(2) // outer
        {
#pragma omp parallel num_threads(3) // inner
            work = 1;
            work = 2;
        }
    }
#pragma omp parallel if (work == 0) // alone
    work = 3;
#pragma omp teams num_teams(1) // teams
    work = 4;
    return 0;
}
