/* gcc gives the call of a combined construct the line of the statement before it. */
#include <unistd.h>

int main(void) {
    usleep(1);
#pragma omp parallel for schedule(dynamic) num_threads(2) // first
    for (int i = 0; i < 4; i++)
        usleep(1);
#pragma omp parallel for schedule(dynamic) num_threads(2) // second
    for (int i = 0; i < 4; i++)
        usleep(1);
    return 0;
}
