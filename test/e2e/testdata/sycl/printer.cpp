// An XPTI subscriber that prints every notification, with addresses left out and
// events other than edges numbered as they come up, so that two runs can be compared.
#include <xpti/xpti_trace_framework.hpp>

#include <cstdio>
#include <map>
#include <mutex>
#include <set>

// These are never destroyed, since the runtime notifies until the very end.
static std::mutex &lock = *new std::mutex;
static auto &numbers = *new std::map<uint64_t, size_t>;

static size_t numberOf(uint64_t id) { return id ? numbers.emplace(id, numbers.size() + 1).first->second : 0; }

static std::string withoutAddress(const std::string &text) { return text.substr(0, text.find("[0")); }

static std::string describe(xpti_td *event) {
    const xpti::payload_t *place = xptiQueryPayload(event);
    std::string name = withoutAddress(place->name), text = " event " + std::to_string(event->source_id ? 0 : numberOf(event->unique_id));
    text += " {" + name + " " + place->source_file + ":" + std::to_string(place->line_no) + "}";
    if (name == place->name) // otherwise the count depends on where the allocator put things
        text += " visit " + std::to_string(event->instance_id);
    for (uint64_t number : {size_t(event->event_type), size_t(event->activity_type), numberOf(event->source_id), numberOf(event->target_id)})
        text += " " + std::to_string(number);
    std::set<std::string> items;
    for (auto &item : *xptiQueryMetadata(event)) {
        std::string key = xptiLookupString(item.first), value = withoutAddress(xpti::readMetadata(item));
        bool isAddress = xptiLookupObject(item.second).size == 8 && key != "memory_size" && key != "queue_id";
        items.insert(key + "=" + (isAddress ? "" : value));
    }
    for (auto &item : items)
        text += " " + item;
    return text;
}

template <int Stream> static void print(uint16_t type, xpti_td *parent, xpti_td *event, uint64_t, const void *data) {
    std::lock_guard<std::mutex> held(lock);
    char *key;
    uint64_t queue = 0;
    if (type != xpti::trace_queue_destroy) // which may happen on any thread
        xptiGetStashedTuple(&key, queue);
    std::printf("stream %d type %d data %d parent %d queue %d%s\n", Stream, type, data != nullptr, parent != nullptr, int(queue),
                event ? describe(event).c_str() : "");
}

extern "C" void xptiTraceInit(unsigned major, unsigned minor, const char *, const char *stream) {
    static const xpti::tracepoint_callback_api_t callbacks[] = {print<1>, print<2>, print<3>, print<4>, print<5>, print<6>};
    uint8_t id = xptiRegisterStream(stream);
    std::printf("init %s %u.%u as %d\n", stream, major, minor, id);
    for (uint16_t type = 0; type < 128 && std::string(stream) != "ur.call"; type++)
        xptiRegisterCallback(id, type, callbacks[(id - 1) % 6]);
}

extern "C" void xptiTraceFinish(const char *stream) { std::printf("finish %s\n", stream); }
