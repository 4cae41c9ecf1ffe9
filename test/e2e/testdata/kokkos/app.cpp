// A Kokkos program that does one thing, which its first argument names.
#include <Kokkos_Core.hpp>

#include <csignal>
#include <cstdio>
#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace physics {
struct Tag {};
struct Relax {
    void operator()(int) const {}
    void operator()(Tag, int) const {}
};
} // namespace physics

namespace {
namespace tools = Kokkos::Tools;

void launch(const std::string &name) { Kokkos::parallel_for(name, 1, physics::Relax{}); }

void basics() {
    Kokkos::View<double *> field("field", 512), mirror("mirror", 512);
    tools::markEvent("start");
    uint32_t section;
    tools::createProfileSection("timer", &section);
    tools::pushRegion("solve");
    tools::startSection(section);
    double sum = 0;
    for (int step = 0; step < 3; step++) {
        Kokkos::parallel_for("fill", 512, [=](int i) { mirror(i) = i; });
        Kokkos::parallel_reduce("sum", 512, [=](int i, double &part) { part += mirror(i); }, sum);
    }
    Kokkos::parallel_scan("prefix", 512, [=](int i, double &part, bool) { part += mirror(i); });
    tools::popRegion();
    tools::stopSection(section);
    tools::destroyProfileSection(section);
    Kokkos::deep_copy(field, mirror);
    Kokkos::deep_copy(mirror, 1.0);
    Kokkos::fence();
    std::printf("%.0f %.0f\n", sum, field(511));
}

void unnamed() {
    Kokkos::parallel_for(1, physics::Relax{});
    Kokkos::parallel_for(Kokkos::RangePolicy<physics::Tag>(0, 1), physics::Relax{});
    Kokkos::parallel_for(1, [](int) {});
    for (const char *label : {"Pi", "i", "Normalize", "3D stencil", "1F.2"})
        launch(label);
}

void two_threads() {
    auto run = [](const char *name) {
        tools::pushRegion(name);
        for (int i = 0; i < 20000; i++)
            launch(name);
        tools::popRegion();
    };
    std::thread other(run, "right");
    run("left");
    other.join();
}

void many_names() {
    std::string name = "kernel 000000"; // each is written over the last
    for (int i = 0; i < 100000; i++) {
        name.replace(7, 6, std::to_string(100000 + i));
        uint64_t id = 0;
        tools::beginParallelFor(name, 0, &id);
        tools::endParallelFor(id);
    }
}

void awkward_labels() {
    for (const std::string &label : {std::string("say \"hi\", twice"), std::string("two\nlines\x1b[31m"),
                                     std::string("bad \xff\xfe bytes"), std::string(10000, 'x')}) {
        tools::pushRegion(label);
        launch(label);
        Kokkos::View<int *> view(Kokkos::view_alloc(label, Kokkos::WithoutInitializing), 4);
        tools::markEvent(label);
        tools::popRegion();
    }
}

void unbalanced() {
    tools::popRegion();
    tools::pushRegion("guarded");
    try {
        Kokkos::parallel_for("throws", 1, [](int) { throw std::runtime_error("no"); });
    } catch (const std::runtime_error &) {
    }
    tools::popRegion();
    tools::deallocateData(tools::make_space_handle("Elsewhere"), "never allocated", "somewhere", 64);
    tools::pushRegion("never popped");
    launch("last");
}

void copy_across_threads() {
    static char from[8], to[8];
    const auto host = tools::make_space_handle("Host");
    tools::beginDeepCopy(host, "begun here", to, host, "a", from, 8);
    std::thread(tools::endDeepCopy).join();
    std::thread([&] { tools::beginDeepCopy(host, "begun there", to, host, "b", from, 8); }).join();
    tools::endDeepCopy();
}

void killed() {
    tools::pushRegion("run");
    for (int i = 0; i < 1000; i++)
        launch("step");
    Kokkos::parallel_for("fatal", 1, [](int) { std::raise(SIGKILL); });
}

void forks() {
    launch("before");
    if (pid_t child = fork()) {
        waitpid(child, nullptr, 0);
        return;
    }
    launch("in the child");
    launch("before");
    _exit(0);
}

void openmp() {
    for (int i = 0; i < 3; i++)
        Kokkos::parallel_for("outer", 1, [](int) {
#pragma omp parallel num_threads(2)
            usleep(1);
        });
}
} // namespace

int main(int argc, char **argv) {
    Kokkos::ScopeGuard kokkos(argc, argv);
    const std::map<std::string, std::function<void()>> things = {
        {"basics", basics},         {"unnamed", unnamed},       {"two_threads", two_threads},
        {"many_names", many_names}, {"labels", awkward_labels}, {"unbalanced", unbalanced},
        {"killed", killed},         {"forks", forks},           {"copy_across_threads", copy_across_threads},
        {"openmp", openmp},
    };
    things.at(argv[1])();
}
