// A runtime that is instrumented with XPTI, and that weft knows nothing of.
#include <xpti/xpti_trace_framework.hpp>

#include <thread>

extern "C" __attribute__((noinline)) int known_by_address(int n) { return n + 1; } // address

static xpti_td *make(xpti::payload_t place, uint16_t kind = xpti::trace_algorithm_event, xpti_at activity = xpti_at::active) {
    uint64_t instance;
    return xptiMakeEvent("", &place, kind, activity, &instance);
}

int main() {
    xptiFrameworkInitialize();
    xptiInitialize("solver", 2, 1, "2.1"), xptiInitialize("other", 1, 0, "1");
    uint8_t solver = xptiRegisterStream("solver");
    const void *unreadable = reinterpret_cast<const void *>(8);
    auto notify = [&](uint16_t type, xpti_td *event, uint64_t instance = 1, xpti_td *parent = nullptr) {
        xptiNotifySubscribers(solver, type, parent, event, instance, unreadable);
    };

    xpti_td *first = make({"factor", "solver.cpp", 10, 2}), *second = make({"factor", "solver.cpp", 10, 2});
    xpti::addMetadata(first, "small", int8_t(-3)), xpti::addMetadata(first, "large", UINT64_MAX - 1);
    xpti::addMetadata(first, "ratio", 0.5f), xpti::addMetadata(first, "exact", true);
    xpti::addMetadata(first, "method", std::string("lu\n")), xpti::addMetadata(first, "raw", std::array<char, 3>{1, 2, 3});
    notify(xpti::trace_node_create, first), notify(xpti::trace_node_create, second);
    xpti_td *edge = make({"needs"});
    edge->source_id = first->unique_id, edge->target_id = second->unique_id;
    xpti::addMetadata(edge, "source", 7);
    notify(xpti::trace_edge_create, edge);

    notify(xpti::trace_task_begin, second, 2, first);
    notify(xpti::trace_task_end, second, 2);

    uint16_t begin = xptiRegisterUserDefinedTracePoint("acme", XPTI_TRACE_POINT_BEGIN(3));
    xpti_td *sweep = make({"sweep"}, xptiRegisterUserDefinedEventType("acme", 5), xpti_at::overhead);
    notify(begin, sweep), notify(begin | 1, sweep);

    notify(uint16_t(xpti_tp::function_with_args_begin), nullptr, 9), notify(uint16_t(xpti_tp::function_with_args_end), nullptr, 9);
    notify(xpti::trace_signal, make(xpti::payload_t(reinterpret_cast<const void *>(known_by_address))));
    std::thread([&] { xptiNotifySubscribers(xptiRegisterStream("other"), xpti::trace_signal, nullptr, sweep, 1, nullptr); }).join();
    notify(xpti::trace_wait_begin, make({"never ends"}));
    xptiFinalize("solver"), xptiFinalize("other");
    xptiFrameworkFinalize();
}
