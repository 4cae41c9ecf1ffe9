/* The XPTI subscriber that forwards every stream. It is not linked against a
 * dispatcher, so it serves weft's and Intel's alike.
 *
 * Invariants:
 *
 *  1. A callback is not told its stream, so each slot has a callback of its own. A
 *     stream is published in its slot before that is registered, and stays there.
 *  2. user_data may point at anything. It is read only by a handler that has claimed
 *     the stream.
 *  3. Extensions are added while the library is loaded, before any dispatcher can call
 *     it, so their list needs no lock.
 */
#include "forward.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

/* Another dispatcher takes a subscription only to one type at a time. */
enum { SLOTS = 256, VENDORS_TRIED = 8 };

static _Atomic(struct forward_stream *) slots[SLOTS];

__attribute__((noinline)) static void deliver(uint16_t type, struct xpti_event *parent, struct xpti_event *event,
                                              uint64_t instance, const void *user_data, int slot) {
    const struct forward_stream *stream = atomic_load_explicit(&slots[slot], memory_order_acquire);
    stream->plan.handle(stream, &(struct forward_call){type, parent, event, instance, user_data});
}

#define FOUR(each, n) each(n##0) each(n##1) each(n##2) each(n##3)
#define SIXTEEN(each, n) FOUR(each, n##0) FOUR(each, n##1) FOUR(each, n##2) FOUR(each, n##3)
#define SIXTY_FOUR(each, n) SIXTEEN(each, n##0) SIXTEEN(each, n##1) SIXTEEN(each, n##2) SIXTEEN(each, n##3)
#define EVERY_SLOT(each) SIXTY_FOUR(each, 0x0) SIXTY_FOUR(each, 0x1) SIXTY_FOUR(each, 0x2) SIXTY_FOUR(each, 0x3)

/* The hexadecimal digits of n are those of the slot's number in base 4. */
#define DEFINE_CALLBACK(n)                                                                                             \
    static void callback_##n(uint16_t type, struct xpti_event *parent, struct xpti_event *event, uint64_t instance,    \
                             const void *user_data) {                                                                  \
        deliver(type, parent, event, instance, user_data, (n >> 6 & 0xc0) | (n >> 4 & 0x30) | (n >> 2 & 0xc) | (n & 3)); \
    }
#define LIST_CALLBACK(n) callback_##n,

EVERY_SLOT(DEFINE_CALLBACK)
static const xpti_callback callbacks[SLOTS] = {EVERY_SLOT(LIST_CALLBACK)};

static const char *unless(const char *text, const char *placeholder) {
    return text && *text && strcmp(text, placeholder) != 0 ? text : NULL;
}

static const char *vendor_of(const struct forward_stream *stream, uint16_t number) {
    return number & XPTI_USER_DEFINED && stream->dispatcher.lookup_vendor ? stream->dispatcher.lookup_vendor(number) : NULL;
}

struct forward_notice forward_describe(const struct forward_stream *stream, const struct forward_call *call) {
    struct forward_notice notice = {
        .stream = stream->identity, .stream_length = stream->length, .type = call->type, .instance = call->instance,
        .type_vendor = vendor_of(stream, call->type), .parent = call->parent ? call->parent->unique_id : 0,
    };
    const struct xpti_event *event = call->event;
    if (!event)
        return notice;
    notice.event = event->unique_id;
    notice.visit = event->instance_id;
    notice.source = event->source_id;
    notice.target = event->target_id;
    notice.kind = event->event_type;
    notice.activity = event->activity_type;
    notice.kind_vendor = vendor_of(stream, notice.kind);
    const struct xpti_payload *payload = event->payload;
    if (!payload)
        return notice;
    notice.name = unless(payload->name, XPTI_NO_NAME);
    if (notice.name)
        notice.name_length = strlen(notice.name);
    notice.file = unless(payload->source_file, XPTI_NO_FILE);
    if (notice.file) {
        notice.line = payload->line_no;
        notice.column = payload->column_no;
    } else {
        notice.code = payload->code_ptr_va;
    }
    return notice;
}

void forward_metadata(const struct forward_stream *stream, const struct xpti_event *event, bool (*chosen)(const char *key)) {
    const struct xpti_node *node = event ? __atomic_load_n(&event->metadata.first, __ATOMIC_ACQUIRE) : NULL;
    for (; node; node = __atomic_load_n(&node->next, __ATOMIC_ACQUIRE)) {
        const char *key = stream->dispatcher.lookup_string(node->key);
        if (!key || (chosen && !chosen(key)))
            continue;
        struct xpti_object object = stream->dispatcher.lookup_object(__atomic_load_n(&node->object, __ATOMIC_ACQUIRE));
        if (object.data)
            forward_object(key, object);
    }
}

static void forward(const struct forward_stream *stream, const struct forward_call *call) {
    if (!weft_enter())
        return;
    struct forward_notice notice = forward_describe(stream, call);
    forward_metadata(stream, call->event, NULL);
    forward_write(&notice);
    weft_leave();
}

static bool find_dispatcher(const void *code, struct forward_dispatcher *d) {
    Dl_info module;
    void *library = dladdr(code, &module) ? dlopen(module.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!library)
        library = RTLD_DEFAULT; /* it is part of the program */
    *(void **)&d->register_stream = dlsym(library, "xptiRegisterStream");
    *(void **)&d->register_callback = dlsym(library, "xptiRegisterCallback");
    *(void **)&d->lookup_string = dlsym(library, "xptiLookupString");
    *(void **)&d->lookup_object = dlsym(library, "xptiLookupObject");
    *(void **)&d->has_listener = dlsym(library, "xptiCheckTraceEnabled");
    *(void **)&d->get_stashed = dlsym(library, "xptiGetStashedTuple");
    *(void **)&d->register_for_all = dlsym(library, "weftRegisterStreamCallback");
    *(void **)&d->lookup_vendor = dlsym(library, "weftLookupVendor");
    *(void **)&d->mute = dlsym(library, "weftMute");
    *(void **)&d->find_event = dlsym(library, "xptiFindEvent");
    *(void **)&d->release_event = dlsym(library, "xptiReleaseEvent");
    dlerror(); /* or the program would find it */
    return d->register_stream && d->register_callback && d->lookup_string && d->lookup_object;
}

/* Returns the callback of the slot that holds the stream, or NULL. */
static xpti_callback publish(const struct forward_stream *fields, const char *name, const char *version) {
    size_t length = strlen(name) + 1 + strlen(version);
    struct forward_stream *stream = malloc(sizeof *stream + length + 1);
    if (!stream)
        return NULL;
    *stream = *fields;
    stream->length = length;
    strcpy(stpcpy(stream->identity, name) + 1, version);
    for (int i = 0; i < SLOTS; i++) {
        struct forward_stream *there = NULL;
        if (atomic_compare_exchange_strong(&slots[i], &there, stream))
            return callbacks[i];
        if (strcmp(there->identity, name) == 0 && there->dispatcher.lookup_string == fields->dispatcher.lookup_string) {
            free(stream);
            return callbacks[i];
        }
    }
    free(stream);
    return NULL;
}

static void subscribe(const struct forward_stream *stream, uint8_t id, xpti_callback callback) {
    const struct forward_dispatcher *d = &stream->dispatcher;
    if (d->register_for_all) {
        d->register_for_all(id, callback);
        return;
    }
    int last_vendor = stream->plan.handle == forward ? VENDORS_TRIED : 0; /* 0 stands for the predefined types */
    for (int vendor = 0; vendor <= last_vendor; vendor++)
        for (int i = 0; i < XPTI_USER_DEFINED; i++)
            d->register_callback(id, (uint16_t)(vendor ? vendor << 8 | XPTI_USER_DEFINED | i : i), callback);
}

static const struct forward_extension *extensions;

void forward_extend(struct forward_extension *extension) {
    extension->next = extensions;
    extensions = extension;
}

static struct forward_plan plan_for(const char *stream) {
    struct forward_plan plan = {0};
    for (const struct forward_extension *extension = extensions; extension; extension = extension->next)
        if (extension->claim(stream, &plan))
            return plan;
    if (forward_wanted(stream))
        plan = (struct forward_plan){.handle = forward, .detail = XPTI_DETAIL_NORMAL};
    return plan;
}

WEFT_EXPORT void xptiTraceInit(unsigned major, unsigned minor, const char *version, const char *name) {
    (void)major, (void)minor;
    if (!name || !*name || !weft_start())
        return;
    struct forward_stream stream = {.plan = plan_for(name)};
    if (!stream.plan.handle)
        return;
    if (!find_dispatcher(__builtin_return_address(0), &stream.dispatcher)) {
        weft_note("XPTI streams are not traced: the dispatcher lacks calls that weft needs");
        return;
    }
    uint8_t id = stream.dispatcher.register_stream(name);
    xpti_callback callback = id == UINT8_MAX ? NULL : publish(&stream, name, version ? version : "");
    if (!callback)
        weft_note("some XPTI streams are not traced: a process has room for 254");
    else if (!stream.plan.diverts)
        subscribe(&stream, id, callback);
}

static void subscribe_if_diverted(const struct forward_stream *stream, xpti_callback callback) {
    const struct forward_dispatcher *d = &stream->dispatcher;
    uint8_t id = d->register_stream(stream->identity);
    if (d->has_listener && d->has_listener(id, XPTI_ANY_TYPE))
        subscribe(stream, id, callback);
}

/* A dispatcher asks this once it has announced a stream to every subscriber, in whatever
 * order. So it is also the first moment to tell whether another listens there.
 * Intel's holds a lock meanwhile, so this must not call the loader. */
WEFT_EXPORT bool xptiQuerySubscriberStreamDetailLevel(const char *name, xpti_detail *level) {
    if (!name || !level)
        return false;
    *level = XPTI_DETAIL_NONE;
    for (int i = 0; i < SLOTS; i++) {
        const struct forward_stream *stream = atomic_load(&slots[i]);
        if (!stream || strcmp(stream->identity, name) != 0)
            continue;
        *level = stream->plan.detail;
        if (stream->plan.diverts)
            subscribe_if_diverted(stream, callbacks[i]);
    }
    return true;
}

/* Nothing is buffered in the process, so there is nothing to flush. */
WEFT_EXPORT void xptiTraceFinish(const char *name) {
    if (!name || !weft_start())
        return;
    for (const struct forward_extension *extension = extensions; extension; extension = extension->next)
        extension->finish(name);
}
