// Grows a View twice, and copies it. The marks and the region are for rules.yaml.
#include <Kokkos_Core.hpp>

int main(int argc, char **argv) {
    Kokkos::ScopeGuard kokkos(argc, argv);
    Kokkos::View<double *> mirror("mirror", 128);

    Kokkos::Tools::pushRegion("plain resize");
    Kokkos::resize(mirror, 256);
    Kokkos::Tools::popRegion();

    Kokkos::Tools::pushRegion("bare resize");
    Kokkos::resize(Kokkos::WithoutInitializing, mirror, 512);
    Kokkos::Tools::popRegion();

    Kokkos::Tools::markEvent("copy");
    Kokkos::View<double *> field("field", 512);
    Kokkos::deep_copy(field, mirror);
    Kokkos::Tools::markEvent("done");
}
