// Functions of every kind that samples must name. The tests look for the lines with comments.
#include <cstdio>
#include <cstdlib>

#define INLINED inline __attribute__((always_inline))
#define KEPT __attribute__((noinline))

volatile int sink;

namespace mesh {
static INLINED void touch(int n) {
    sink = n; // touch
}

namespace {
struct cell {
    INLINED void update(int n) {
        touch(n + 1); // update
        sink = 2;
    }
};
} // namespace

template <class T> KEPT void sweep(T n) {
    cell().update(n); // sweep
    sink = 3;
}

static KEPT void scaled(int n, int by) {
    sink = n * by; // cloned
    if (__builtin_expect(n == 12345, 0))
        abort(); // cold
}

KEPT void parallel(int n) {
#pragma omp parallel
    {
        sink = n + 4; // region
#pragma omp task // opens a task
        sink = n + 5; // task
    }
}
} // namespace mesh

int main(int argc, char **argv) {
    auto visit = [](int n) __attribute__((always_inline)) { // opens a lambda
        sink = n + 6; // lambda
    };
    visit(argc); // visit
    mesh::sweep<long>(argc);
    mesh::scaled(argc, 7);
    mesh::parallel(argc);
    puts(argv[0]);
}
