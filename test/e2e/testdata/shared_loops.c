// Two threads run three loops of one region. Each iteration sleeps, so a busy machine only makes it longer.
#include <unistd.h>

int main(void) {
#pragma omp parallel num_threads(2)
  {
#pragma omp for schedule(static)
    for (int i = 0; i < 2; i++) usleep(30000); // static
#pragma omp for schedule(dynamic) nowait
    for (int i = 0; i < 2; i++) usleep(20000); // dynamic
#pragma omp for schedule(static)
    for (int i = 0; i < 2; i++) usleep(10000); // last
    usleep(1);
  }
}
