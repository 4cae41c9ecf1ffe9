/* Takes three locks in pairs: in a cycle if it has an argument, and else in one order. */
#include <omp.h>

static omp_lock_t locks[3];

int main(int argc, char **argv) {
    (void)argc;
    for (int i = 0; i < 3; i++)
        omp_init_lock(&locks[i]);
#pragma omp parallel num_threads(2)
    for (int i = 0; i < 3; i++) {
        int first = i, second = (i + 1) % 3;
        if (!argv[1] && second < first) {
            first = second;
            second = i;
        }
#pragma omp single
        {
            omp_set_lock(&locks[first]);  // outer
            omp_set_lock(&locks[second]); // inner
            omp_unset_lock(&locks[i == 1 ? first : second]);
            omp_unset_lock(&locks[i == 1 ? second : first]);
        }
    }
}
