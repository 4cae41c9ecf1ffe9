/* Two regions with 300 ms of serial time between them. */
#include <unistd.h>

static volatile int work;

int main(void) {
#pragma omp parallel num_threads(2) // before
    work = 1;
    usleep(300 * 1000);
#pragma omp parallel num_threads(2)
    work = 2;
    return 0;
}
