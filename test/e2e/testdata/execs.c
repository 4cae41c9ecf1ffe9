/* Runs a region, and then becomes a program that sleeps for two seconds. */
#include <unistd.h>

int main(void) {
#pragma omp parallel num_threads(2)
    usleep(1);
    return execlp("sleep", "sleep", "2", (char *)NULL);
}
