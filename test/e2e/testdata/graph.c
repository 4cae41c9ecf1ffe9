/* A task graph whose tasks have mostly finished before their successors exist. */
#include <unistd.h>

static int a, b;

int main(void) {
#pragma omp parallel num_threads(2)
#pragma omp single
    {
#pragma omp task depend(out : a, b) // write
        a = b = 1;
        usleep(20 * 1000);
#pragma omp task depend(in : a) // read a
        usleep(a);
#pragma omp task depend(in : a, b) // read both
        usleep(a + b);
        usleep(20 * 1000);
#pragma omp task depend(inout : a) // update
        a++;
#pragma omp taskwait depend(in : a)
#pragma omp task depend(mutexinoutset : a) // one
        a++;
#pragma omp task depend(mutexinoutset : a) // other
        a++;
#pragma omp task depend(in : a) // last
        usleep(a);
#pragma omp task depend(out : a) if (0) // undeferred
        a = 0;
#pragma omp task depend(in : a) // after
        usleep(a);
    }
    return 0;
}
