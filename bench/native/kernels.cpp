// A program that does nothing but launch empty Kokkos kernels.
//
//   kernels KERNELS THREADS LENGTH SHUFFLED
//
// Each thread launches so many, under 16 names of the given length: in turn or, if
// SHUFFLED is 1, in no order.
#include <Kokkos_Core.hpp>

#include <random>
#include <string>
#include <thread>
#include <vector>

int main(int argc, char **argv) {
    if (argc != 5)
        return 2;
    const long kernels = std::stol(argv[1]);
    std::vector<std::string> names;
    for (char last = 'a'; last < 'a' + 16; last++)
        names.push_back(std::string(std::stoul(argv[3]) - 1, 'k') + last);
    std::vector<unsigned char> order(1 << 16);
    std::minstd_rand random;
    for (size_t i = 0; i < order.size(); i++)
        order[i] = (argv[4][0] == '1' ? random() : i) % names.size();
    Kokkos::ScopeGuard kokkos(argc, argv);
    std::vector<std::thread> threads;
    for (int i = 0; i < std::stoi(argv[2]); i++)
        threads.emplace_back([&] {
            for (long k = 0; k < kernels; k++)
                Kokkos::parallel_for(names[order[k & 0xffff]], 1, [](int) {});
        });
    for (std::thread &thread : threads)
        thread.join();
}
