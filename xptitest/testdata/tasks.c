/* Two threads share a loop, take a lock twice each, and run three tasks, two of which
 * depend on the first. With an argument, recording is then paused. */
#include <omp.h>

int main(int argc, char **argv) {
    (void)argv;
    int x = 0, y = 0, z = 0, sum = 0;
    omp_lock_t lock;
    omp_init_lock(&lock);
#pragma omp parallel num_threads(2)
    {
#pragma omp for schedule(dynamic) reduction(+ : sum)
        for (int i = 0; i < 4; i++)
            sum += i;
        for (int i = 0; i < 2; i++) {
            omp_set_lock(&lock);
            omp_unset_lock(&lock);
        }
#pragma omp single
        {
#pragma omp task depend(out : x) shared(x)
            x = 1;
#pragma omp task depend(in : x) shared(x, y)
            y = x;
#pragma omp task depend(in : x) shared(x, z)
            z = x;
        }
    }
    omp_destroy_lock(&lock);
    if (argc > 1)
        omp_control_tool(omp_control_tool_pause, 0, 0);
    return sum + y + z != 8;
}
