/* Each of two threads loses 1000 bytes. With an argument, it first writes past them. */
#include <stdlib.h>

static char *volatile block;

int main(int argc, char **argv) {
    (void)argv;
#pragma omp parallel num_threads(2)
#pragma omp critical
    {
        block = malloc(1000);
        block[argc > 1 ? 1000 : 0] = 1;
        block = NULL;
    }
    return 0;
}
