// The program that the manual's page on SYCL compiles and traces.
#include <sycl/sycl.hpp>

int main() {
    sycl::queue queue;
    int *cells = sycl::malloc_shared<int>(64, queue);
    queue.parallel_for(64, [=](auto i) { cells[i] = 1; }).wait();
    sycl::free(cells, queue);
}
