/* Loops over an unsigned long, both ways and with every kind of schedule. */
#define LOOPS(clauses)                                        \
    _Pragma(clauses) for (unsigned long i = n; i > 0; i--)    \
        sum += i;                                             \
    _Pragma(clauses) for (unsigned long i = 0; i < n; i += 3) \
        sum += i;                                             \
    _Pragma(clauses) for (unsigned long i = n; i < n / 2; i++) \
        sum += i;

int run(void) {
    static volatile unsigned long size = 100;
    unsigned long n = size, sum = 0;
#pragma omp parallel num_threads(2) reduction(+ : sum)
    {
        LOOPS("omp for schedule(dynamic, 7)")
        LOOPS("omp for schedule(monotonic: guided)")
        LOOPS("omp for schedule(runtime)")
        LOOPS("omp for schedule(static, 3) ordered")
    }
    return (int)sum;
}
