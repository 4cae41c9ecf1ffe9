/* A library that works in the function NAME, and with OpenMP, on two threads. */
#include "burn.h"

BURNER(NAME)

void run(int ms) {
#ifdef _OPENMP
#pragma omp parallel num_threads(2)
#endif
    NAME(ms);
}
