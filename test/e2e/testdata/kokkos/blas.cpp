// Calls the prebuilt kernels of Kokkos Kernels.
#include <KokkosBlas1_axpby.hpp>
#include <KokkosBlas1_dot.hpp>

#include <cstdio>

int main(int argc, char **argv) {
    Kokkos::ScopeGuard kokkos(argc, argv);
    Kokkos::View<double *> x("x", 100), y("y", 100);
    Kokkos::deep_copy(x, 1.0);
    for (int i = 0; i < 5; i++) {
        KokkosBlas::axpy(2.0, x, y);
        std::printf("%.0f ", KokkosBlas::dot(x, y));
    }
}
