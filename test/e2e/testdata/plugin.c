/* A library whose region is in the function NAME. */
static volatile int work;

__attribute__((noinline)) void NAME(void) {
#pragma omp parallel num_threads(2) // region
    work = 1;
    work = 2;
}

int run(void) {
    NAME();
    return 0;
}
