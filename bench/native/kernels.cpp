// A program that does nothing but launch empty Kokkos kernels.
//
//   kernels KERNELS THREADS LENGTH
//
// Each thread launches so many, under 16 names of the given length in turn.
#include <Kokkos_Core.hpp>

#include <string>
#include <thread>
#include <vector>

int main(int argc, char **argv) {
    if (argc != 4)
        return 2;
    const long kernels = std::stol(argv[1]);
    std::vector<std::string> names;
    for (char last = 'a'; last < 'a' + 16; last++)
        names.push_back(std::string(std::stoul(argv[3]) - 1, 'k') + last);
    Kokkos::ScopeGuard kokkos(argc, argv);
    std::vector<std::thread> threads;
    for (int i = 0; i < std::stoi(argv[2]); i++)
        threads.emplace_back([&] {
            for (long k = 0; k < kernels; k++)
                Kokkos::parallel_for(names[k % 16], 1, [](int) {});
        });
    for (std::thread &thread : threads)
        thread.join();
}
