// What runtimes and subscribers rely on.
#include "check.hpp"

#include <set>

static const std::vector<uint16_t> commonTypes = {2, 4, 6, 8, 9, 10, 11, 12, 13, 14, 15, 16, 18, 19, 20, 21, 22, 23};

static void checkVisitsOfOnePlace(xpti_td *first, xpti_td *second) {
    CHECK(first && second && first != second);
    CHECK(first->instance_id == 1 && second->instance_id == 2);
    CHECK(first->unique_id && second->unique_id && first->unique_id != second->unique_id);
    CHECK(first->reserved.payload != second->reserved.payload);
    for (xpti_td *event : {first, second}) {
        const payload_t *place = xptiQueryPayload(event);
        CHECK(place == event->reserved.payload && place == xptiQueryPayloadByUID(event->unique_id));
        CHECK(same(place->name, "solve") && same(place->source_file, "solver.cpp"));
        CHECK(place->line_no == 12 && place->column_no == 3 && place->internal == event->unique_id);
        CHECK(event->flags == 0x39 && xpti::is_valid_event(event));
        CHECK(event->source_id == xpti::invalid_uid && event->target_id == xpti::invalid_uid);
        CHECK(xptiFindEvent(event->unique_id) == event);
    }
}

CASE(both_each_event_is_a_new_visit) {
    uint64_t instance = 0;
    xpti_td *first = visit(here()), *second = visit(here(), &instance);
    checkVisitsOfOnePlace(first, second);
    CHECK(instance == 2);
}

CASE(both_each_tracepoint_is_a_new_visit) {
    xpti_tracepoint_t *first = xptiCreateTracepoint("solve", "solver.cpp", 12, 3);
    xpti_tracepoint_t *second = xptiCreateTracepoint("solve", "solver.cpp", 12, 3);
    CHECK(first != second && first->instance() == 1 && second->instance() == 2);
    checkVisitsOfOnePlace(first->event_ref(), second->event_ref());
}

CASE(both_instances_outlive_events_and_ignore_code_addresses) {
    xpti_td *event = visit(payload_t("solve", "solver.cpp", 12, 3, &cases));
    uint64_t id = event->unique_id;
    xptiReleaseEvent(event);
    CHECK(!xptiFindEvent(id) && !xptiLookupEvent(id) && !xptiLookupPayload(id) && !xptiQueryPayloadByUID(id));
    CHECK(visit(payload_t("solve", "solver.cpp", 12, 3, &commonTypes))->instance_id == 2);
    CHECK(visit(payload_t("solve", "solver.cpp", 12, 4))->instance_id == 1);
}

CASE(both_missing_names_get_placeholders) {
    const payload_t *place = xptiCreateTracepoint(nullptr, nullptr, 5, 6)->payload_ref();
    CHECK(same(place->name, "<unknown-function>") && same(place->source_file, "<unknown-file>") && place->line_no == 0);
    CHECK(same(visit(payload_t("alone"))->reserved.payload->source_file, "<unknown-file>"));
    payload_t empty;
    CHECK(!visit(empty) && xptiRegisterPayload(&empty) == xpti::invalid_uid);
}

CASE(both_every_virtual_call_answers) {
    xpti_tracepoint_t *point = xptiCreateTracepoint("solve", "solver.cpp", 12, 3);
    xpti_td *data = point->event_ref();
    uint64_t id = data->unique_id;
    xpti_payload_t *place = point->payload();
    CHECK(point->uid64() == id && point->payload_ref() == data->reserved.payload);
    CHECK(place == xptiLookupPayload(id) && place->uid64() == id && place->is_valid());
    CHECK(same(place->name(), "solve") && same(place->source_file(), "solver.cpp"));
    CHECK(place->line_no() == 12 && place->column_no() == 3 && place->payload_flags() == 0x2801b);
    CHECK(place->payload_ref() == point->payload_ref());
    CHECK(uint32_t(place->name_string_id()) == place->payload_ref()->name_sid());
    CHECK(uint32_t(place->file_string_id()) == place->payload_ref()->source_file_sid());

    xpti_trace_event_t *event = point->event();
    CHECK(event == xptiLookupEvent(id) && event->payload() == place && event->metadata() == point->metadata());
    CHECK(event->uid64() == id && event->instance() == 1 && event->event_flags() == 0x39);
    CHECK(event->event_ref() == data && event->payload_ref() == point->payload_ref());
    CHECK(event->event_type() == xpti::trace_algorithm_event && event->activity_type() == 1);
    event->set_event_type(6);
    event->set_activity_type(xpti_at::sleep_activity);
    data->source_id = 7, data->target_id = 9;
    CHECK(data->event_type == 6 && data->activity_type == 8 && event->source_uid64() == 7 && event->target_uid64() == 9);

    char *key;
    xpti::object_id_t value;
    xpti_metadata_t *items = point->metadata();
    CHECK(items->first_item(&key, value) == False);
    xpti::addMetadata(data, "a", 1);
    xpti::addMetadata(data, "b", 2);
    std::set<std::string> keys;
    for (Result r = items->first_item(&key, value); r == Success; r = items->next_item(&key, value))
        keys.insert(key);
    CHECK(items->count() == 2 && keys == std::set<std::string>{"a", "b"});
    CHECK(xptiDeleteTracepoint(point) == Success && !xptiLookupEvent(id));
}

CASE(both_strings_are_interned) {
    char *copy = nullptr, *again = nullptr;
    xpti::string_id_t id = xptiRegisterString("alpha", &copy);
    CHECK(id != xpti::invalid_id<xpti::string_id_t> && same(copy, "alpha") && xptiLookupString(id) == copy);
    CHECK(xptiRegisterString(std::string("alpha").c_str(), &again) == id && again == copy && stringID("beta") != id);
    CHECK(stringID("") == xpti::invalid_id<xpti::string_id_t> && !xptiLookupString(1 << 30));
}

CASE(both_a_thread_has_one_scope) {
    xpti_tracepoint_t *point = xptiCreateTracepoint("solve", "solver.cpp", 12, 3);
    CHECK(!xptiGetTracepointScopeData() && xptiSetTracepointScopeData(point) == Success);
    CHECK(xptiGetTracepointScopeData() == point && xptiGetUniversalId() == point->uid64());
    onThreads(1, [](int) { CHECK(!xptiGetTracepointScopeData() && xptiGetUniversalId() == 0); });
    xptiUnsetTracepointScopeData();
    CHECK(!xptiGetTracepointScopeData() && xptiGetUniversalId() == 0);
    CHECK(xptiRegisterTracepointScope("other", "solver.cpp", 1, 1) && !xptiGetTracepointScopeData());
}

CASE(both_nested_tracepoints_share_the_outermost_id) {
    liveStream();
    payload_t place = here(), empty;
    CHECK(xptiRegisterPayload(&place) == place.internal && place.internal != 0 && place.flags != 0);
    {
        xpti::framework::tracepoint_t outer(&place), inner(&empty), innermost("other.cpp", "other", 1, 1);
        CHECK(outer.universal_id() != xpti::invalid_uid);
        CHECK(inner.universal_id() == outer.universal_id() && innermost.universal_id() == outer.universal_id());
    }
    CHECK(xptiGetUniversalId() == xpti::invalid_uid);
}

CASE(both_nested_scopes_share_the_outermost_event) {
    liveStream();
    uint64_t kept = visit(here())->unique_id, id;
    {
        xpti::framework::tracepoint_scope_t outer("solver.cpp", "solve", 12, 3);
        id = outer.uid64();
        {
            xpti::framework::tracepoint_scope_t inner("other.cpp", "other", 1, 1), bare(nullptr, nullptr, 0, 0);
            CHECK(id != kept && inner.uid64() == id && bare.traceEvent() == outer.traceEvent());
        }
        CHECK(xptiGetTracepointScopeData() && xptiLookupEvent(id) && xptiLookupPayload(id));
    }
    CHECK(!xptiLookupEvent(id) && !xptiGetTracepointScopeData() && xptiLookupEvent(kept) && xptiLookupPayload(kept));
}

CASE(both_metadata_belongs_to_one_visit) {
    xpti_td *events[] = {visit(here()), visit(here())};
    CHECK(xptiQueryMetadata(events[0]) != xptiQueryMetadata(events[1]));
    for (int i = 0; i < 2; i++)
        CHECK(xptiQueryMetadata(events[i])->empty() && xpti::addMetadata(events[i], "n", 10 + i) == Success);
    CHECK(xpti::addMetadata(events[1], "n", 20) == Duplicate);
    for (int i = 0; i < 2; i++) {
        xpti::metadata_t &map = *xptiQueryMetadata(events[i]);
        CHECK(map.size() == 1 && !map.count(stringID("absent")));
        CHECK(xpti::getMetadata<int>(*map.find(stringID("n"))).second == 10 + 10 * i);
    }
}

CASE(both_a_subscriber_may_change_metadata_itself) {
    xpti_td *event = visit(here());
    xpti::metadata_t &map = *xptiQueryMetadata(event);
    xpti::object_id_t value = xptiRegisterObject("x", 1, 1);
    for (int i = 0; i < 200; i++)
        if (std::string key = std::to_string(i); i % 3 == 2)
            map[stringID(key)] = value;
        else
            CHECK(xptiAddMetadata(event, key.c_str(), value) == Success);
    for (int i = 0; i < 200; i += 2)
        CHECK(map.erase(stringID(std::to_string(i))) == 1);
    for (int i = 0; i < 200; i++)
        CHECK(map.count(stringID(std::to_string(i))) == size_t(i % 2));
    CHECK(map.size() == 100 && xpti::metadata_t(map) == map);
    xptiReleaseEvent(event);
}

CASE(both_each_type_is_subscribed_to_and_notified) {
    uint8_t stream = liveStream();
    xpti_td *event = visit(here());
    for (uint16_t type : commonTypes) {
        int before = heard<0>;
        CHECK(xptiNotifySubscribers(stream, type, nullptr, event, 0, nullptr) == Success && heard<0> == before);
        CHECK(xptiRegisterCallback(stream, type, hear<0>) == Success && xptiRegisterCallback(stream, type, hear<0>) == Duplicate);
        CHECK(xptiNotifySubscribers(stream, type, nullptr, event, 0, &before) == Success && heard<0> == before + 1);
    }
}

CASE(both_a_callback_gets_what_was_given) {
    static xpti_td *parent = visit(here()), *child = visit(here());
    uint8_t stream = liveStream();
    xptiRegisterCallback(stream, 16, [](uint16_t type, xpti_td *p, xpti_td *e, uint64_t instance, const void *data) {
        heard<0> += type == 16 && p == parent && e == child && instance == 77 && data == &cases;
    });
    xptiNotifySubscribers(stream, 16, parent, child, 77, &cases);
    CHECK(heard<0> == 1);
}

CASE(both_checking_is_by_stream_and_type) {
    uint8_t streams[] = {liveStream("first"), liveStream("second")};
    CHECK(!xptiCheckTraceEnabled(streams[0]));
    for (size_t i = 0; i < commonTypes.size(); i++)
        xptiRegisterCallback(streams[i % 2], commonTypes[i], hear<0>);
    for (size_t i = 0; i < commonTypes.size(); i++)
        CHECK(xptiCheckTraceEnabled(streams[i % 2], commonTypes[i]) && !xptiCheckTraceEnabled(streams[1 - i % 2], commonTypes[i]));
    CHECK(xptiCheckTraceEnabled(streams[0]) && xptiCheckTraceEnabled(streams[1]) && !xptiCheckTraceEnabled(0));
    xptiForceSetTraceEnabled(false);
    CHECK(!xptiTraceEnabled() && !xptiCheckTraceEnabled(streams[0]));
    CHECK(xptiNotifySubscribers(streams[0], 2, nullptr, visit(here()), 0, nullptr) == False && heard<0> == 0);
}

CASE(both_unregistering_a_stream_silences_it) {
    uint8_t stream = liveStream();
    CHECK(xptiUnregisterStream("unknown") == NotFound && xptiUnregisterStream("test") == NotFound);
    CHECK(xptiRegisterStream("test") == stream);
    for (uint16_t type : commonTypes)
        xptiRegisterCallback(stream, type, hear<0>);
    CHECK(xptiCheckTraceEnabled(stream, 6) && xptiUnregisterStream("test") == Success);
    for (uint16_t type : commonTypes)
        CHECK(!xptiCheckTraceEnabled(stream, type));
}

CASE(both_a_callback_can_go_and_come_back) {
    uint8_t stream = liveStream();
    CHECK(xptiUnregisterCallback(stream, 16, hear<0>) == NotFound && xptiRegisterCallback(stream, 16, hear<0>) == Success);
    CHECK(xptiUnregisterCallback(stream, 16, hear<0>) == Success && xptiUnregisterCallback(stream, 16, hear<0>) == Duplicate);
    xptiNotifySubscribers(stream, 16, nullptr, visit(here()), 0, nullptr);
    CHECK(heard<0> == 0 && xptiRegisterCallback(stream, 16, hear<0>) == Undelete);
    xptiNotifySubscribers(stream, 16, nullptr, visit(here()), 0, nullptr);
    CHECK(heard<0> == 1);
}

CASE(both_only_some_types_go_without_an_event) {
    uint8_t stream = liveStream();
    const std::set<int> allowed = {0, 24, 25, 28, 29, 32, 33, 34, 35, 36, 37, 38, 39, 40, 126};
    for (uint16_t type = 0; type < 128; type++) {
        CHECK(xptiNotifySubscribers(stream, type, nullptr, nullptr, 0, "data") == (allowed.count(type) ? Success : Invalid));
        CHECK(xptiNotifySubscribers(stream, type, nullptr, nullptr, 0, nullptr) == Invalid);
    }
}

CASE(both_a_tool_defines_types_and_kinds) {
    uint8_t stream = liveStream();
    for (uint8_t number = 0; number < 4; number++) {
        uint16_t type = xptiRegisterUserDefinedTracePoint("tool", number), kind = xptiRegisterUserDefinedEventType("tool", number);
        CHECK(XPTI_TOOL_ID(type) == 1 && XPTI_EXTRACT_USER_DEFINED_ID(type) == number && (type & 0x80) && kind == type);
        CHECK(xptiRegisterCallback(stream, type, hear<0>) == Success);
        CHECK(xptiNotifySubscribers(stream, type, nullptr, visit(here()), 0, nullptr) == Success && heard<0> == number + 1);
    }
    CHECK(XPTI_TOOL_ID(xptiRegisterUserDefinedEventType("another", 0)) == 2);
}

CASE(both_unique_ids_count_from_one) { CHECK(xptiGetUniqueId() == 1 && xptiGetUniqueId() == 2); }

CASE(both_registered_payloads_have_ids_that_serve_as_keys) {
    std::map<xpti::uid_t, int> ordered;
    std::unordered_map<xpti::uid_t, int> hashed;
    for (int round = 0; round < 2; round++)
        for (int i = 0; i < 5000; i++) {
            std::string name = "f" + std::to_string(i % 50), file = "u" + std::to_string(i / 50 % 10);
            payload_t place(name.c_str(), file.c_str(), 1 + i / 500, 0);
            xptiRegisterPayload(&place);
            CHECK(ordered[place.uid]++ == round && hashed[place.uid]++ == round);
        }
}

CASE(both_defaults_can_be_set) {
    xptiInitialize("test", 1, 0, "1");
    CHECK(xptiGetDefaultStreamID() == xptiRegisterStream("xpti.framework"));
    CHECK(xptiGetDefaultEventType() == xpti_te::algorithm && xptiGetDefaultTraceType() == xpti_tp::function_begin);
    CHECK(xptiSetDefaultStreamID(200) == Invalid && xptiSetDefaultEventType(xpti_te::unknown_event) == Invalid);
    CHECK(xptiSetDefaultTraceType(xpti_tp::unknown_type) == Invalid && !xptiCheckTracepointScopeNotification());
    CHECK(xptiSetDefaultStreamID(9) == Success && xptiSetDefaultEventType(xpti_te::lock) == Success);
    CHECK(xptiSetDefaultTraceType(xpti_tp::signal) == Success);
    xptiEnableTracepointScopeNotification(true);
    CHECK(xptiGetDefaultStreamID() == 9 && xptiGetDefaultEventType() == xpti_te::lock);
    CHECK(xptiGetDefaultTraceType() == xpti_tp::signal && xptiCheckTracepointScopeNotification());
}

CASE(both_reset_keeps_only_streams) {
    uint8_t stream = liveStream();
    xptiRegisterCallback(stream, 16, hear<0>);
    visit(here()), xptiGetUniqueId();
    xpti::string_id_t id = stringID("gone");
    xptiReset();
    CHECK(!xptiLookupString(id) && xptiGetUniqueId() == 1 && visit(here())->instance_id == 1);
    CHECK(xptiRegisterStream("test") == stream && xptiRegisterCallback(stream, 16, hear<0>) == Success);
}
