// The program of the recorded traces, for Kokkos 4.6 with OpenMP and tuning.
#include <Kokkos_Core.hpp>

int main(int argc, char **argv) {
    Kokkos::ScopeGuard kokkos(argc, argv);
    Kokkos::View<double **> grid("grid", 64, 64), copy("copy", 64, 64);
    Kokkos::Tools::markEvent("start");
    for (int step = 0; step < 3; step++)
        Kokkos::parallel_for("sweep", Kokkos::MDRangePolicy<Kokkos::Rank<2>>({0, 0}, {64, 64}),
                             [=](int i, int j) { grid(i, j) += i; });
    Kokkos::fence("after the sweeps");
    Kokkos::deep_copy(copy, grid);
    Kokkos::Tools::modifyDualView("dual", grid.data(), false);
    Kokkos::Tools::syncDualView("dual", grid.data(), true);
}
