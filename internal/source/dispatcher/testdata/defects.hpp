// The defects of Intel's dispatcher that ../dispatcher.go lists.
#include "check.hpp"

#include <malloc.h>
#include <set>
#include <utility>

static size_t heapBytes() { return mallinfo2().uordblks + mallinfo2().hblkhd; }

// A runtime may use an event for as long as it likes, so one that it never releases must stay.
CASE(both_an_event_stays_until_it_is_released) {
    xpti_td *first = visit(here());
    for (int i = 0; i < 100'000; i++)
        visit(here());
    CHECK(xptiFindEvent(first->unique_id) == first && first->instance_id == 1);
}

CASE(weft_released_events_take_no_memory) {
    size_t before = heapBytes();
    for (int i = 0; i < 100'000; i++) {
        xpti_td *event = visit(here());
        xpti::addMetadata(event, "n", 1);
        onThreads(i % 1000 == 0, [&](int) { xptiReleaseEvent(std::exchange(event, nullptr)); });
        if (event)
            xptiReleaseEvent(event);
    }
    CHECK(heapBytes() < before + 1'000'000);
}

// These two have the same 32-bit FNV-1a hash.
CASE(mended_colliding_names_stay_apart) {
    visit(payload_t("costarring", "solver.cpp", 1, 1));
    xpti_td *event = visit(payload_t("liquid", "solver.cpp", 1, 1));
    CHECK(same(event->reserved.payload->name, "liquid") && event->instance_id == 1);
}

CASE(mended_code_addresses_stay_apart) {
    static const char code[2] = {};
    visit(payload_t(static_cast<const void *>(code)));
    xpti_td *event = visit(payload_t(static_cast<const void *>(code + 1)));
    CHECK(event->instance_id == 1 && event->reserved.payload->code_ptr_va == code + 1);
}

CASE(mended_one_callback_going_leaves_the_other) {
    uint8_t stream = liveStream();
    xptiRegisterCallback(stream, 16, hear<0>), xptiRegisterCallback(stream, 16, hear<1>);
    xptiUnregisterCallback(stream, 16, hear<0>);
    CHECK(xptiCheckTraceEnabled(stream, 16) && xptiCheckTraceEnabled(stream));
    xptiUnregisterCallback(stream, 16, hear<1>);
    CHECK(!xptiCheckTraceEnabled(stream, 16) && !xptiCheckTraceEnabled(stream));
}

// The SYCL runtime relies on this.
CASE(both_a_tuple_stays_when_it_is_unstashed) {
    char *key;
    uint64_t value;
    CHECK(xptiGetStashedTuple(&key, value) == NotFound && xptiStashTuple("queue_id", 4) == Success);
    xptiUnstashTuple();
    CHECK(xptiGetStashedTuple(&key, value) == Success && same(key, "queue_id") && value == 4);
    onThreads(1, [&](int) { CHECK(xptiGetStashedTuple(&key, value) == NotFound); });
}

CASE(mended_objects_keep_their_types) {
    const int one = 1;
    auto as = [&](uint8_t type) { return xptiRegisterObject(reinterpret_cast<const char *>(&one), sizeof one, type); };
    xpti::object_id_t withSign = as(2), without = as(3);
    CHECK(withSign != without && as(2) == withSign && xptiLookupObject(without).type == 3);
}

CASE(mended_objects_never_move) {
    xpti::object_id_t id = xptiRegisterObject("abc", 3, 1);
    const char *data = xptiLookupObject(id).data;
    for (int i = 0; i < 100'000; i++)
        xptiRegisterObject(reinterpret_cast<const char *>(&i), sizeof i, 2);
    CHECK(xptiLookupObject(id).data == data && std::string(data, 3) == "abc");
}

CASE(mended_add_item_takes_an_object) {
    xpti_metadata_t *items = xptiCreateTracepoint("solve", "solver.cpp", 12, 3)->metadata();
    xpti::object_id_t id = xptiRegisterObject("text", 4, 1), found;
    char *key;
    CHECK(items->add_item("k", id) == Success && items->first_item(&key, found) == Success && found == id);
}

CASE(mended_ids_of_events_are_not_reused) {
    std::set<uint64_t> ids;
    for (int i = 0; i < 1000; i++) {
        xpti_tracepoint_t *point = xptiCreateTracepoint("solve", "solver.cpp", 12, 3);
        CHECK(ids.insert(point->uid64()).second);
        xptiDeleteTracepoint(point);
    }
}

CASE(mended_streams_and_tools_do_not_wrap_around) {
    for (int i = 2; i < 300; i++) {
        std::string name = std::to_string(i);
        CHECK(xptiRegisterStream(name.c_str()) == std::min(i, 255));
        CHECK(XPTI_TOOL_ID(xptiRegisterUserDefinedTracePoint(name.c_str(), 0)) == std::min(i - 1, 255));
    }
}

CASE(weft_threads_register_new_strings_at_once) {
    constexpr int threads = 4, count = 20'000;
    static xpti::string_id_t ids[threads][count];
    onThreads(threads, [](int thread) {
        for (int i = 0; i < count; i++) {
            std::string text = std::string(i % 40, '-') + std::to_string(i);
            CHECK(same(xptiLookupString(ids[thread][i] = stringID(text)), text.c_str()));
        }
    });
    for (auto &row : ids)
        CHECK(std::equal(row, row + count, ids[0]));
    CHECK(stringID("the next") == count + 1);
}
