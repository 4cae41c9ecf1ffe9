// A program that gives each of its empty Kokkos kernels a name of its own.
//
//   names KERNELS
#include <Kokkos_Core.hpp>

#include <string>

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    const long kernels = std::stol(argv[1]);
    Kokkos::initialize();
    for (long i = 0; i < kernels; i++) Kokkos::parallel_for("step " + std::to_string(i), 1, [](int) {});
    Kokkos::finalize();
}
