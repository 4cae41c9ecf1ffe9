// Kokkos problems of known size, each with a fixed twin. Run it on two threads.
#include "planted.h"
#include <Kokkos_Core.hpp>

using Field = Kokkos::View<char *, Kokkos::HostSpace>;

static const long MiB = 1 << 20;

static Field field(const char *label, long bytes) { return Field(Kokkos::ViewAllocateWithoutInitializing(label), bytes); }

// Two threads share the loop, even if Kokkos has only its Serial backend.
template <class Body> static void launch(const char *label, int count, Body body) {
#ifdef KOKKOS_ENABLE_OPENMP
    Kokkos::parallel_for(label, count, body);
#else
    Kokkos::parallel_for(label, 1, [=](int) {
#pragma omp parallel for num_threads(2)
        for (int i = 0; i < count; i++)
            body(i);
    });
#endif
}

static void kernel(const char *label, long first, long second) {
    launch(label, 2, [=](int i) { work(i == 0 ? first : second); });
}

static long imbalance(int fixed) {
    for (int step = 0; step < 4; step++) {
        kernel("even", 20 * ms, 20 * ms);
        kernel("imbalance", (fixed ? 51 : 101) * ms, (fixed ? 51 : 1) * ms);
    }
    return 4 * 50 * ms;
}

static long serial(int fixed) {
    kernel("even", 200 * ms, 200 * ms);
    Kokkos::Profiling::pushRegion("serial");
    if (fixed)
        kernel("even", 150 * ms, 150 * ms);
    else
        work(300 * ms);
    Kokkos::Profiling::popRegion();
    return 150 * ms;
}

static long outlier(int fixed) {
    for (int step = 0; step < 20; step++) {
        Kokkos::Profiling::pushRegion("step");
        long length = (step == 12 && !fixed ? 320 : 20) * ms;
        kernel("outlier", length, length);
        Kokkos::Profiling::popRegion();
    }
    return 300 * ms;
}

// What launches and copies cost depends on the machine, so they are timed.
static long tiny_kernels(int fixed) {
    kernel("even", 200 * ms, 200 * ms);
    Field cells = field("cells", 200000);
    long start = now();
    for (int step = 0; step < (fixed ? 1 : 100000); step++)
        launch("tiny_kernels", fixed ? 200000 : 2, [=](int i) { cells(i + 2 * step) = 1; });
    return now() - start;
}

static long repeated_copy(int fixed) {
    kernel("even", 200 * ms, 200 * ms);
    Field table = field("table", 4 * MiB), copy = field("repeated_copy", 4 * MiB);
    Kokkos::deep_copy(table, 1);
    Kokkos::deep_copy(copy, table);
    long start = now();
    for (int step = 0; step < (fixed ? 0 : 300); step++)
        Kokkos::deep_copy(copy, table);
    return now() - start;
}

static long leak(int fixed) {
    kernel("even", 200 * ms, 200 * ms);
    Field *kept = new Field(field("leak", 8 * MiB));
    if (fixed)
        delete kept;
    return 8 * MiB;
}

static long churn(int fixed) {
    kernel("even", 200 * ms, 200 * ms);
    for (int step = 0; step < (fixed ? 1 : 100); step++)
        field("churn", MiB)(0) = 1;
    return 100 * MiB;
}

int main(int argc, char **argv) {
    static const problem problems[] = {
        {"imbalance", imbalance},         {"serial", serial}, {"outlier", outlier}, {"tiny_kernels", tiny_kernels},
        {"repeated_copy", repeated_copy}, {"leak", leak},     {"churn", churn},     {nullptr, nullptr},
    };
    Kokkos::ScopeGuard kokkos(argc, argv);
    return plant(problems, argc, argv);
}
