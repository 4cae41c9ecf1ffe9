// Submits small kernels, and prints for each the nanoseconds of CPU of the submitting
// thread, and the bytes by which the process's resident memory grew.
//
//   submits usm|buffer COUNT
#include <cstdio>
#include <ctime>
#include <fstream>
#include <sycl/sycl.hpp>
#include <unistd.h>

static double cpuNs() {
    timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1e9 + now.tv_nsec;
}

static double residentBytes() {
    double size, resident;
    std::ifstream("/proc/self/statm") >> size >> resident;
    return resident * getpagesize();
}

int main(int, char **argv) {
    constexpr int batch = 100;
    bool usm = std::string(argv[1]) == "usm";
    int count = std::atoi(argv[2]), *total = nullptr;
    sycl::queue queue(sycl::cpu_selector_v, sycl::property::queue::in_order());
    *(total = sycl::malloc_shared<int>(1, queue)) = 0;
    sycl::buffer<int> buffer{sycl::range(1)};
    sycl::host_accessor{buffer}[0] = 0;

    // Waits keep the queue short, and are not timed.
    auto submitBatch = [&] {
        double start = cpuNs();
        for (int i = 0; i < batch; i++)
            queue.submit([&](sycl::handler &h) {
                if (usm) {
                    h.single_task<class OnUSM>([=] { ++*total; });
                } else {
                    sycl::accessor sum(buffer, h);
                    h.single_task<class OnBuffer>([=] { ++sum[0]; });
                }
            });
        double ns = cpuNs() - start;
        queue.wait();
        return ns;
    };
    submitBatch();
    double before = residentBytes(), ns = 0;
    for (int i = 0; i < count / batch; i++)
        ns += submitBatch();
    std::printf("%f %f\n", ns / count, (residentBytes() - before) / count);
    return *total + sycl::host_accessor(buffer)[0] != count + batch;
}
