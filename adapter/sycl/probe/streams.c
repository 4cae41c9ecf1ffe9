/* The handlers of SYCL's streams. They turn user data into attributes, and leave out
 * metadata that is repeated. */
#include "sycl.h"

#include <stdlib.h>
#include <string.h>

static int settings(void) {
    const char *bits = getenv("WEFT_SYCL");
    return bits ? atoi(bits) : 0;
}

/* Many names end in an address, such as "[0x7f00]", which would make each a new string. */
static size_t without_address(const char *text, size_t length) {
    const char *bracket = length && text[length - 1] == ']' ? memrchr(text, '[', length) : NULL;
    return bracket && bracket[1] == '0' ? (size_t)(bracket - text) : length;
}

static void write_notice(const struct forward_stream *stream, const struct forward_call *call) {
    struct forward_notice notice = forward_describe(stream, call);
    notice.name_length = without_address(notice.name, notice.name_length);
    notice.code = NULL;
    forward_write(&notice);
}

static void write_label(const char *key, const char *text, size_t length) {
    forward_object(key, (struct xpti_object){length, text, XPTI_STRING});
}

static void write_role(const char *text) {
    if (text)
        write_label("role", text, without_address(text, strlen(text)));
}

/* The payload has the place, the queue has the device's name, and a kernel's arguments
 * are addresses that mean nothing later. */
static bool is_news(const char *key) {
    return key[0] == 's' ? strncmp(key, "sym_", 4) != 0 && strncmp(key, "sycl_device_", 12) != 0
                         : key[0] != 'a' || strncmp(key, "arg", 3) != 0;
}

static void write_node(const struct forward_stream *stream, const struct forward_call *call) {
    char *key;
    uint64_t value;
    if (stream->dispatcher.get_stashed && stream->dispatcher.get_stashed(&key, &value) == XPTI_SUCCESS)
        forward_number(key, XPTI_UNSIGNED, value);
    if (call->user_data) /* otherwise it is a stand-in for an event, with an address for a name */
        forward_metadata(stream, call->event, is_news);
    write_role(call->user_data);
    if (call->event)
        sycl_write_callers(call->event->payload);
}

static void on_command(const struct forward_stream *stream, const struct forward_call *call) {
    if (call->type == XPTI_SIGNAL) {
        if (call->user_data)
            weft_emit(SYCL_SIGNAL, NULL, WEFT_ARGS((uintptr_t)call->user_data));
        return;
    }
    if (!weft_enter())
        return;
    if (call->type == XPTI_NODE_CREATE)
        write_node(stream, call);
    else if (call->type == XPTI_EDGE_CREATE || call->type == XPTI_QUEUE_CREATE || call->type == XPTI_QUEUE_CREATE + 1)
        forward_metadata(stream, call->event, NULL);
    else if (call->type == XPTI_WAIT_BEGIN)
        write_role(call->user_data);
    else if (call->type == XPTI_DIAGNOSTICS && call->user_data)
        forward_text("text", call->user_data, strlen(call->user_data));
    write_notice(stream, call);
    weft_leave();
}

/* USM comes with an event and a name, and a buffer's memory with neither. */
static void on_allocation(const struct forward_stream *stream, const struct forward_call *call) {
    if ((call->type & ~3) != XPTI_ALLOC_BEGIN || !weft_enter())
        return;
    if (call->event) {
        forward_metadata(stream, call->event, is_news);
        write_role(call->user_data);
    } else if (call->user_data) {
        const struct sycl_allocation *allocation = call->user_data;
        forward_number("memory_handle", XPTI_UNSIGNED, allocation->mem_object_handle);
        forward_number("memory_ptr", XPTI_UNSIGNED, allocation->alloc_pointer);
        forward_number("memory_size", XPTI_UNSIGNED, allocation->alloc_size);
    }
    write_notice(stream, call);
    weft_leave();
}

static void write_buffer(const struct sycl_buffer *buffer) {
    uint64_t bytes = buffer->element_size;
    for (uint32_t i = 0; i < buffer->dim && i < 3; i++)
        bytes *= buffer->range[i];
    forward_number("memory_size", XPTI_UNSIGNED, bytes);
}

/* Of images, only the handle is read, with which every struct begins. */
static void write_object(const struct forward_stream *stream, const struct forward_call *call, bool is_buffer) {
    if (call->type < XPTI_OBJECT_CONSTRUCT || call->type > XPTI_OBJECT_ACCESSOR || !call->user_data || !weft_enter())
        return;
    forward_number("memory_object", XPTI_UNSIGNED, *(const uintptr_t *)call->user_data);
    if (is_buffer && call->type == XPTI_OBJECT_CONSTRUCT)
        write_buffer(call->user_data);
    else if (is_buffer && call->type == XPTI_OBJECT_ACCESSOR)
        forward_number("access_mode", XPTI_SIGNED, ((const struct sycl_accessor *)call->user_data)->mode);
    write_notice(stream, call);
    weft_leave();
}

static void on_buffer(const struct forward_stream *stream, const struct forward_call *call) { write_object(stream, call, true); }
static void on_image(const struct forward_stream *stream, const struct forward_call *call) { write_object(stream, call, false); }

static atomic_int watched; /* which of SYCL_DEVICE and SYCL_CALLS */
static __thread bool in_own_call __attribute__((tls_model("initial-exec")));

static void write_call(const struct forward_stream *stream, const struct forward_call *call) {
    const struct sycl_call *data = call->user_data;
    if (!weft_enter())
        return;
    if (call->type == XPTI_CALL_END && data->ret_data)
        forward_number("result", XPTI_SIGNED, (uint64_t)*data->ret_data);
    forward_write(&(struct forward_notice){
        .stream = stream->identity, .stream_length = stream->length, .type = call->type, .instance = call->instance,
        .name = data->function_name, .name_length = strlen(data->function_name),
    });
    weft_leave();
}

static atomic_bool hears_alone;

/* The tracing layer makes an event for most calls, and releases none. It holds only the latest
 * of each thread, which it also gives to calls that get none. An event's ID is never used
 * twice, so one that another release of the layer has released is not found. */
static void release_outdated(const struct forward_dispatcher *dispatcher, const struct xpti_event *event) {
    static __thread uint64_t latest __attribute__((tls_model("initial-exec")));
    if (!event || event->unique_id == latest)
        return;
    dispatcher->release_event((struct xpti_event *)dispatcher->find_event(latest));
    latest = event->unique_id;
}

static void on_call(const struct forward_stream *stream, const struct forward_call *call) {
    const struct sycl_call *data = call->user_data;
    if (in_own_call || (call->type & ~1) != XPTI_CALL_BEGIN || !data || !data->function_name)
        return;
    int bits = atomic_load_explicit(&watched, memory_order_acquire);
    if (call->type == XPTI_CALL_END && stream->dispatcher.mute && atomic_load_explicit(&hears_alone, memory_order_relaxed))
        release_outdated(&stream->dispatcher, call->event);
    if (bits & SYCL_CALLS && call->type == XPTI_CALL_END)
        write_call(stream, call);
    if (bits & SYCL_DEVICE) {
        in_own_call = true;
        sycl_watch_call(stream, call);
        in_own_call = false;
    }
    if (bits & SYCL_CALLS && call->type == XPTI_CALL_BEGIN)
        write_call(stream, call);
}

static forward_handler *claim_calls(void) {
    int bits = settings() & (SYCL_DEVICE | SYCL_CALLS);
    if (bits & SYCL_DEVICE && !sycl_find_runtime()) {
        weft_note("SYCL's kernels and copies have no device times: libur_loader.so.0 is not loaded, or lacks calls that weft needs");
        bits &= ~SYCL_DEVICE;
    }
    const char *others = getenv("XPTI_SUBSCRIBERS"); /* which might keep an event */
    atomic_store(&hears_alone, !others || !*others);
    atomic_store(&watched, bits);
    return bits ? on_call : NULL;
}

/* Up to oneAPI 2024, the runtime calls its backends through the plugin interface. The user data is the function's name. */
static void on_plugin_call(const struct forward_stream *stream, const struct forward_call *call) {
    if ((call->type & ~1) != XPTI_FUNCTION_BEGIN || !call->user_data || !weft_enter())
        return;
    forward_write(&(struct forward_notice){
        .stream = stream->identity, .stream_length = stream->length, .type = call->type, .instance = call->instance,
        .name = call->user_data, .name_length = strlen(call->user_data),
    });
    weft_leave();
}

static forward_handler *claim_plugin_calls(void) {
    if (settings() & SYCL_DEVICE)
        weft_note("SYCL's kernels and copies have no device times: those need oneAPI 2025 or later");
    return settings() & SYCL_CALLS ? on_plugin_call : NULL;
}

static bool claim_stream(const char *stream, struct forward_plan *plan) {
    static const struct {
        const char *name;
        struct forward_plan plan;
    } host_streams[] = {
        /* At the normal level, oneAPI 2026 leaves out a kernel's range. */
        {"sycl", {.handle = on_command, .detail = XPTI_DETAIL_VERBOSE}},
        {"sycl.debug", {.handle = on_command, .detail = XPTI_DETAIL_NORMAL, .diverts = true}},
        {"sycl.experimental.mem_alloc", {.handle = on_allocation, .detail = XPTI_DETAIL_NORMAL}},
        {"sycl.experimental.buffer", {.handle = on_buffer, .detail = XPTI_DETAIL_NORMAL}},
        {"sycl.experimental.image", {.handle = on_image, .detail = XPTI_DETAIL_NORMAL}},
    };
    for (size_t i = 0; i < sizeof host_streams / sizeof *host_streams; i++)
        if (strcmp(stream, host_streams[i].name) == 0) {
            *plan = settings() & SYCL_HOST ? host_streams[i].plan : (struct forward_plan){0};
            return true;
        }
    if (strcmp(stream, "ur.call") == 0)
        *plan = (struct forward_plan){.handle = claim_calls(), .detail = XPTI_DETAIL_NORMAL};
    else if (strcmp(stream, "ur.call.debug") == 0) /* it is announced after ur.call */
        *plan = (struct forward_plan){.handle = atomic_load(&watched) ? on_call : NULL, .detail = XPTI_DETAIL_NORMAL, .diverts = true};
    else if (strcmp(stream, "sycl.pi") == 0)
        *plan = (struct forward_plan){.handle = claim_plugin_calls(), .detail = XPTI_DETAIL_NORMAL};
    else if (strcmp(stream, "sycl.pi.debug") == 0) /* it repeats sycl.pi */
        *plan = (struct forward_plan){0};
    else
        return false;
    return true;
}

static void finish_stream(const char *stream) {
    if (strcmp(stream, "sycl") == 0 && settings() & SYCL_HOST)
        weft_emit(SYCL_SHUTDOWN, NULL, 0, NULL);
}

__attribute__((constructor)) static void extend_subscriber(void) {
    static struct forward_extension sycl = {.claim = claim_stream, .finish = finish_stream};
    forward_extend(&sycl);
}
