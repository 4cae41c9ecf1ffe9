// A SYCL program that does one thing, which its argument names. Building takes
// seconds, so the tests share it.
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>
#include <sycl/sycl.hpp>
#include <thread>

namespace demo {
template <typename T> class Fill;
class Double;
class Spin;
class Tick;
class Last;
class Before;
class After;
class Many;
class Refused;
} // namespace demo

constexpr size_t N = 1024;

// No command is held back by a host task, so every run has the same notifications.
static int everything(sycl::queue &queue) {
    int *device = sycl::malloc_device<int>(N, queue); // device
    int *host = sycl::malloc_host<int>(N, queue);
    int *leaked = sycl::malloc_shared<int>(2 * N, queue);
    queue.memset(host, 0, N * sizeof(int)).wait();
    auto uploaded = queue.memcpy(device, host, N * sizeof(int)); // upload
    auto added = queue.parallel_for(N, uploaded, [=](sycl::id<1> i) { device[i] += 1; }); // unnamed
    queue.submit([&](sycl::handler &h) { // download
        h.depends_on(added);
        h.memcpy(host, device, N * sizeof(int) / 2);
    });
    queue.wait(); // wait
    int sum = leaked[0] = host[0];
    {
        sycl::buffer<int> buffer{sycl::range(N)}; // buffer
        queue.submit([&](sycl::handler &h) { // fill
            sycl::accessor out(buffer, h, sycl::write_only, sycl::no_init);
            h.parallel_for<demo::Fill<int>>(N, [=](sycl::id<1> i) { out[i] = 10; });
        });
        queue.submit([&](sycl::handler &h) { // double
            sycl::accessor both(buffer, h, sycl::read_write);
            h.parallel_for<demo::Double>(N, [=](sycl::id<1> i) { both[i] *= 2; });
        });
        queue.submit([&](sycl::handler &h) { // copy
            h.copy(sycl::accessor(buffer, h, sycl::read_only), host);
        });
        queue.wait();
        queue.submit([&](sycl::handler &h) { // host task
            sycl::accessor in(buffer, h, sycl::read_only_host_task);
            h.host_task([=, &sum] {
                std::this_thread::sleep_for(std::chrono::milliseconds(50));
                sum += in[0];
            });
        });
        queue.wait();
        sum += sycl::host_accessor(buffer, sycl::read_only)[0] + host[0];
    }
    try {
        queue.memcpy(nullptr, host, 4); // refused
    } catch (const sycl::exception &) {
        sum += 100;
    }
    sycl::free(device, queue);
    sycl::free(host, queue);
    return sum;
}

// Prints the nanoseconds of each run of a kernel; the last takes about 200 ms.
static void spin(sycl::queue &queue) {
    unsigned *state = sycl::malloc_shared<unsigned>(1, queue);
    auto run = [&](long rounds) {
        auto start = std::chrono::steady_clock::now();
        queue.single_task<demo::Spin>([=] { // spin
            unsigned x = *state;
            for (long i = 0; i < rounds; i++)
                x = (x ^ x >> 7) * 2654435761u + 1;
            *state = x;
        });
        queue.wait();
        long ns = std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count();
        std::printf("%ld\n", ns);
        return ns;
    };
    run(1);
    run(10'000'000 * 200'000'000L / run(10'000'000));
    sycl::free(state, queue);
}

// Submits kernels that return no event, from two threads.
static int ticks(sycl::queue &queue, int count) {
    int *total = sycl::malloc_shared<int>(1, queue);
    *total = 0;
    auto submit = [&] {
        for (int i = 0; i < count / 2; i++)
            sycl::ext::oneapi::experimental::single_task<demo::Tick>(queue, [=] { ++*total; });
    };
    std::thread other(submit);
    submit();
    other.join();
    queue.wait();
    return *total;
}

// A host task holds the commands after it back, until all have been submitted.
static void held(sycl::queue &queue) {
    int *pair = sycl::malloc_shared<int>(2, queue);
    std::atomic<bool> submitted{false};
    queue.single_task<demo::Before>([=] { pair[0] = 1; });
    queue.submit([&](sycl::handler &h) {
        h.host_task([&] {
            while (!submitted)
                std::this_thread::yield();
        });
    });
    queue.single_task<demo::After>([=] { pair[0] = 2; });
    queue.memcpy(pair + 1, pair, sizeof *pair); // held copy
    submitted = true;
    queue.wait();
}

// No device takes so large a work-group.
static void refuse(sycl::queue &queue) {
    try {
        queue.parallel_for<demo::Refused>(sycl::nd_range<1>(1 << 20, 1 << 20), [](sycl::nd_item<1>) {});
    } catch (const sycl::exception &) {
        queue.wait();
    }
}

namespace oneapi = sycl::ext::oneapi::experimental;
oneapi::device_global<int[3], decltype(oneapi::properties(oneapi::device_image_scope))> table;

static void global(sycl::queue &queue) {
    int values[3] = {1, 2, 3};
    queue.memcpy(table, values).wait();
    queue.single_task([] { table[0]++; }).wait();
}

// Prints the pages by which many submits make the process grow.
static void grow(sycl::queue &queue) {
    auto submit = [&](int batches) {
        for (int i = 0; i < 100 * batches; i++)
            if (queue.single_task<demo::Many>([] {}); i % 100 == 99)
                queue.wait();
        long size, resident;
        std::ifstream("/proc/self/statm") >> size >> resident;
        return resident;
    };
    long before = submit(10);
    std::printf("%ld\n", submit(200) - before);
}

// Dies with a kernel enqueued.
static void die(sycl::queue &queue) {
    queue.single_task<demo::Last>([] {});
    std::raise(SIGKILL);
}

int main(int argc, char **argv) {
    std::string mode = argc > 1 ? argv[1] : "";
    bool in_order = mode == "ticks" || mode == "held" || mode == "grow";
    sycl::queue queue =
        in_order ? sycl::queue(sycl::cpu_selector_v, sycl::property::queue::in_order()) : sycl::queue(sycl::cpu_selector_v);
    if (mode == "spin")
        spin(queue);
    else if (mode == "held")
        held(queue);
    else if (mode == "refuse")
        refuse(queue);
    else if (mode == "global")
        global(queue);
    else if (mode == "grow")
        grow(queue);
    else if (mode == "die")
        die(queue);
    else
        std::printf("%d\n", mode == "ticks" ? ticks(queue, std::atoi(argv[2])) : everything(queue));
}
