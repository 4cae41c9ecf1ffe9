// kokkos STEPS: runs an early kernel, STEPS steps of a millisecond and a late kernel, all inside
// a region. It frees all that it allocates.
#include <Kokkos_Core.hpp>
#include <cstdlib>
#include <unistd.h>

int main(int argc, char **argv) {
    Kokkos::ScopeGuard kokkos(argc, argv);
    Kokkos::Profiling::pushRegion("whole");
    Kokkos::View<double *> field("field", 1000), last;
    Kokkos::parallel_for("early", 1, [](int) {});
    for (int i = 0; i < std::atoi(argv[1]); i++) {
        last = Kokkos::View<double *>(Kokkos::ViewAllocateWithoutInitializing("scratch"), 10);
        Kokkos::parallel_for("step", 1, [](int) { usleep(1000); });
    }
    Kokkos::parallel_for("late", 1, [](int) {});
    Kokkos::Profiling::popRegion();
}
