// Constructs that an optimising compiler copies, or reaches by a jump.
volatile int work;

namespace grid {
inline __attribute__((always_inline)) void sweep(int n) {
#pragma omp parallel num_threads(2) // inlined
    work = n;
}

__attribute__((noinline)) void relax() {
    work = 0;
#pragma omp parallel num_threads(2) // last
    work = 1;
}
} // namespace grid

int main(int argc, char **) {
    grid::sweep(argc);
    grid::relax();
    grid::sweep(argc + 1);
    grid::relax();
    grid::sweep(argc + 2);
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
#pragma omp parallel num_threads(2) // unrolled
        work = 2;
    }
    return 0;
}
