// sycl STEPS: runs an early kernel, STEPS steps of a millisecond and a late kernel. Each step
// copies between two blocks on the device. It frees all that it allocates.
#include <cstdlib>
#include <sycl/sycl.hpp>
#include <unistd.h>

class early;
class step;
class late;

int main(int argc, char **argv) {
    sycl::queue queue(sycl::cpu_selector_v, sycl::property::queue::in_order());
    int *from = sycl::malloc_device<int>(64, queue), *to = sycl::malloc_device<int>(64, queue);
    queue.single_task<early>([=] { *from = 1; });
    for (int i = 0; i < std::atoi(argv[argc - 1]); i++) {
        queue.memcpy(to, from, 64 * sizeof(int));
        queue.single_task<step>([=] { ++*from; });
        queue.wait();
        usleep(1000);
    }
    queue.single_task<late>([=] { *from = 0; }).wait();
    sycl::free(from, queue);
    sycl::free(to, queue);
}
