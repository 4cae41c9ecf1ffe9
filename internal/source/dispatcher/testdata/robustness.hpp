// Bad arguments, odd orders and many threads.
#include "check.hpp"

#include <algorithm>
#include <sys/wait.h>
#include <unistd.h>

CASE(weft_null_arguments_are_refused) {
    uint8_t stream = liveStream();
    xpti_td *event = visit(here());
    payload_t place = here();
    uint64_t number;
    char *text;
    xpti::object_id_t object = xptiRegisterObject("x", 1, 1);
    CHECK(xptiInitialize(nullptr, 1, 0, "1") == Invalid && xptiInitialize("test", 1, 0, nullptr) == Invalid);
    CHECK(xptiRegisterString(nullptr, &text) == UINT32_MAX && xptiRegisterString("x", nullptr) == UINT32_MAX);
    CHECK(xptiRegisterObject(nullptr, 4, 0) == INT32_MAX && xptiRegisterPayload(nullptr) == 0);
    CHECK(xptiRegisterStream(nullptr) == UINT8_MAX && xptiUnregisterStream(nullptr) == Invalid);
    CHECK(xptiRegisterUserDefinedTracePoint(nullptr, 0) == UINT16_MAX && xptiRegisterUserDefinedEventType(nullptr, 0) == UINT16_MAX);
    CHECK(!xptiMakeEvent("x", nullptr, 0, xpti_at::active, &number) && !xptiMakeEvent("x", &place, 0, xpti_at::active, nullptr));
    CHECK(!xptiQueryPayload(nullptr) && !xptiQueryMetadata(nullptr) && xptiDeleteTracepoint(nullptr) == Invalid);
    CHECK(xptiRegisterCallback(stream, 16, nullptr) == Invalid && xptiUnregisterCallback(stream, 16, nullptr) == Invalid);
    CHECK(xptiAddMetadata(nullptr, "k", object) == Invalid && xptiAddMetadata(event, nullptr, object) == Invalid);
    CHECK(xptiSetTracepointScopeData(nullptr) == Invalid && xptiStashTuple(nullptr, 0) == Result::XPTI_RESULT_FAIL);
    CHECK(xptiGetStashedTuple(nullptr, number) == Invalid);
    xpti_metadata_t *items = xptiCreateTracepoint(nullptr, nullptr, 0, 0)->metadata();
    CHECK(items->first_item(nullptr, object) == Invalid && items->add_item(nullptr, object) == Invalid);
    xptiFinalize(nullptr), xptiReleaseEvent(nullptr);
}

CASE(weft_unknown_ids_are_refused) {
    liveStream();
    xpti_td *event = visit(here());
    for (uint64_t id : {uint64_t(0), uint64_t(1), event->unique_id + 1, event->unique_id << 1, event->unique_id << 32, UINT64_MAX})
        CHECK(!xptiFindEvent(id) && !xptiLookupEvent(id) && !xptiLookupPayload(id) && !xptiQueryPayloadByUID(id));
    for (int32_t id : {0, -1, 1000, INT32_MAX, INT32_MIN})
        CHECK(!xptiLookupObject(id).data && !xptiLookupString(id) && xptiAddMetadata(event, "k", id) == Invalid);
    for (uint8_t stream : {0, 3, 255}) {
        CHECK(xptiRegisterCallback(stream, 16, hear<0>) == Invalid && xptiUnregisterCallback(stream, 16, hear<0>) == NotFound);
        CHECK(xptiNotifySubscribers(stream, 16, nullptr, event, 0, nullptr) == Invalid && !xptiCheckTraceEnabled(stream));
    }
}

CASE(weft_a_second_release_and_a_copy_release_nothing) {
    xpti_tracepoint_t *point = xptiCreateTracepoint("solve", "solver.cpp", 12, 3);
    xpti_td copy = *point->event_ref();
    xptiReleaseEvent(&copy);
    CHECK(xptiDeleteTracepoint(point) == Success && xptiDeleteTracepoint(point) == Invalid);
    CHECK(visit(here()) != visit(here()) && !xptiFindEvent(copy.unique_id));
}

CASE(weft_ids_stay_unique_and_small_when_memory_is_reused_often) {
    uint64_t first = 0;
    for (int i = 0; i < 1'100'000; i++) {
        xpti_tracepoint_t *point = xptiCreateTracepoint("f", "f", 1, 1);
        CHECK(point->uid64() != first && point->uid64() >> 52 == 0);
        first = first ? first : point->uid64();
        xptiDeleteTracepoint(point);
    }
}

CASE(weft_callbacks_last_until_the_last_finalisation) {
    xptiFrameworkFinalize(); // one too many counts for nothing
    for (int life = 1; life <= 2; life++) {
        xptiFrameworkInitialize(), xptiFrameworkInitialize();
        uint8_t stream = liveStream();
        xpti_td *event = visit(here());
        CHECK(xptiRegisterCallback(stream, 16, hear<0>) == Success);
        for (int i = 0; i < 3; i++) {
            xptiFrameworkFinalize();
            CHECK(xptiNotifySubscribers(stream, 16, nullptr, event, 0, nullptr) == Success && heard<0> == life);
        }
        CHECK(same(xptiQueryPayloadByUID(event->unique_id)->name, "solve"));
        xptiReleaseEvent(event), xptiFinalize("test");
    }
}

CASE(weft_a_callback_may_call_back) {
    static uint8_t stream = liveStream();
    static xpti::tracepoint_callback_api_t once = [](uint16_t type, xpti_td *, xpti_td *event, uint64_t, const void *) {
        CHECK(xptiUnregisterCallback(stream, type, once) == Success && xptiRegisterCallback(stream, type, hear<0>) == Success);
        xptiNotifySubscribers(stream, type, nullptr, event, 0, nullptr);
    };
    xptiRegisterCallback(stream, 16, once);
    CHECK(xptiNotifySubscribers(stream, 16, nullptr, visit(here()), 0, nullptr) == Success && heard<0> >= 1);
}

CASE(weft_threads_do_everything_at_once) {
    constexpr int threads = 4, rounds = 5000;
    uint8_t stream = liveStream();
    xptiRegisterCallback(stream, 16, hear<0>);
    xpti_td *shared = visit(payload_t("shared"));
    std::atomic<xpti_td *> handed{nullptr};
    std::vector<uint64_t> instances(threads * rounds);
    onThreads(threads, [&](int thread) {
        for (int i = 0; i < rounds; i++) {
            xpti_td *event = visit(here(), &instances[thread * rounds + i]);
            CHECK(xptiFindEvent(event->unique_id) == event && xpti::addMetadata(event, "i", i) == Success);
            xpti::addMetadata(shared, std::to_string(i % 100), thread);
            i % 2 ? xptiRegisterCallback(stream, 16, hear<1>) : xptiUnregisterCallback(stream, 16, hear<1>);
            CHECK(xptiCheckTraceEnabled(stream, 16) && xptiRegisterStream(std::to_string(i % 50).c_str()) != UINT8_MAX);
            xptiStashTuple("i", i);
            xptiNotifySubscribers(stream, 16, shared, event, i, nullptr);
            xptiReleaseEvent(handed.exchange(event)); // usually another thread's
        }
    });
    std::sort(instances.begin(), instances.end());
    for (size_t i = 0; i < instances.size(); i++)
        CHECK(instances[i] == i + 1);
    CHECK(heard<0> == threads * rounds && xptiQueryMetadata(shared)->size() == 100);
}

// Sanitizers' allocators do not survive this themselves.
#if !defined(__SANITIZE_THREAD__) && !defined(__SANITIZE_ADDRESS__)
CASE(weft_the_child_of_a_fork_goes_on) {
    std::atomic<bool> done{false};
    std::thread busy([&] {
        for (int i = 0; !done; i++) {
            xpti_td *event = visit(here());
            xpti::addMetadata(event, "i", i % 500'000);
            xptiReleaseEvent(event);
        }
    });
    for (int i = 0; i < 50; i++) {
        pid_t child = fork();
        if (child == 0) {
            alarm(60);
            _exit(xpti::addMetadata(visit(payload_t("in the child")), "new", 1) != Success);
        }
        int status;
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
    done = true;
    busy.join();
}
#endif
