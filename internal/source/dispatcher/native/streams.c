/* Streams, callbacks and notifying.
 *
 * Invariants:
 *
 *  1. A list of callbacks only grows, at its end. Unregistering clears a flag.
 *  2. So a callback may register and unregister, itself too. One that is being
 *     unregistered may still get the notifications that had already begun.
 */
#include "dispatcher.h"

#include <string.h>

typedef _Atomic(struct listener *) list;

struct listener {
    list next;
    xpti_callback callback;
    atomic_bool active;
    struct listener *older; /* of the stream, whatever its type */
};

static struct stream {
    list every_type;
    _Atomic size_t active;
    struct listener *newest;
    _Atomic(list *) by_vendor[256]; /* each has a list for each low byte of a type */
} all[256];

static PER_THREAD bool muted;

void weftMute(bool on) { muted = on; }

uint8_t xptiRegisterStream(const char *name) {
    if (ACQUIRE(&streams.count) == 0)
        intern_text(&streams, FRAMEWORK_STREAM);
    struct entry *stream = intern_text(&streams, name);
    return stream ? (uint8_t)stream->id : UINT8_MAX;
}

static bool is_known(uint8_t stream) { return stream == FRAMEWORK_STREAM_ID || look_up(&streams, stream); }

static inline struct listener *listeners(struct stream *stream, uint16_t type) {
    list *lists = ACQUIRE(&stream->by_vendor[type >> 8]);
    return lists ? ACQUIRE(&lists[type & 0xff]) : NULL;
}

/* Reports whether that was a change. Needs the lock. */
static bool set_active(struct stream *stream, struct listener *listener, bool active) {
    if (atomic_exchange(&listener->active, active) == active)
        return false;
    atomic_fetch_add(&stream->active, active ? 1 : -1);
    return true;
}

static xpti_result add_listener(struct stream *stream, list *link, xpti_callback callback) {
    struct listener *listener;
    for (; (listener = ACQUIRE(link)); link = &listener->next)
        if (listener->callback == callback)
            return set_active(stream, listener, true) ? XPTI_UNDELETE : XPTI_DUPLICATE;
    if (!(listener = keep(sizeof *listener)))
        return XPTI_FAIL;
    listener->callback = callback;
    listener->older = stream->newest;
    stream->newest = listener;
    set_active(stream, listener, true);
    RELEASE(link, listener);
    return XPTI_SUCCESS;
}

xpti_result xptiRegisterCallback(uint8_t id, uint16_t type, xpti_callback callback) {
    if (!callback || !is_known(id))
        return XPTI_INVALIDARG;
    lock();
    list *lists = ACQUIRE(&all[id].by_vendor[type >> 8]);
    if (!lists)
        RELEASE(&all[id].by_vendor[type >> 8], lists = keep(256 * sizeof *lists));
    xpti_result result = lists ? add_listener(&all[id], &lists[type & 0xff], callback) : XPTI_FAIL;
    unlock();
    return result;
}

xpti_result weftRegisterStreamCallback(uint8_t id, xpti_callback callback) {
    if (!callback || !is_known(id))
        return XPTI_INVALIDARG;
    lock();
    xpti_result result = add_listener(&all[id], &all[id].every_type, callback);
    unlock();
    return result;
}

EXPORT xpti_result xptiUnregisterCallback(uint8_t id, uint16_t type, xpti_callback callback) {
    if (!callback)
        return XPTI_INVALIDARG;
    xpti_result result = XPTI_NOTFOUND;
    lock();
    for (struct listener *listener = listeners(&all[id], type); listener; listener = ACQUIRE(&listener->next))
        if (listener->callback == callback)
            result = set_active(&all[id], listener, false) ? XPTI_SUCCESS : XPTI_DUPLICATE;
    unlock();
    return result;
}

EXPORT xpti_result xptiUnregisterStream(const char *name) {
    if (!name)
        return XPTI_INVALIDARG;
    tell_finish(name);
    struct entry *entry = find(&streams, name, strlen(name), 0);
    if (!entry)
        return XPTI_NOTFOUND;
    struct stream *stream = &all[entry->id];
    lock();
    xpti_result result = stream->newest ? XPTI_SUCCESS : XPTI_NOTFOUND;
    for (struct listener *listener = stream->newest; listener; listener = listener->older)
        set_active(stream, listener, false);
    unlock();
    return result;
}

void forget_callbacks(void) {
    lock();
    for (struct stream *stream = all; stream <= all + UINT8_MAX; stream++) {
        if (!stream->newest)
            continue;
        for (; stream->newest; stream->newest = stream->newest->older)
            set_active(stream, stream->newest, false);
        RELEASE(&stream->every_type, NULL);
        for (int vendor = 0; vendor < 256; vendor++)
            RELEASE(&stream->by_vendor[vendor], NULL);
    }
    unlock();
}

static inline bool any_active(struct listener *listener) {
    while (listener && !ACQUIRE(&listener->active))
        listener = ACQUIRE(&listener->next);
    return listener;
}

bool xptiCheckTraceEnabled(uint8_t id, uint16_t type) {
    struct stream *stream = &all[id];
    return ACQUIRE(&stream->active) &&
           (type == XPTI_ANY_TYPE || any_active(listeners(stream, type)) || any_active(ACQUIRE(&stream->every_type))) && !muted &&
           tracing();
}

static bool needs_event(uint16_t type) {
    return type != 0 && (type & ~1) != XPTI_FUNCTION_BEGIN && (type & ~1) != XPTI_CALL_BEGIN &&
           (type < XPTI_ALLOC_BEGIN || type > XPTI_OBJECT_ACCESSOR) && type != XPTI_DIAGNOSTICS;
}

static inline void call(struct listener *listener, uint16_t type, struct xpti_event *parent, struct xpti_event *event,
                        uint64_t instance, const void *user_data) {
    for (; listener; listener = ACQUIRE(&listener->next))
        if (ACQUIRE(&listener->active))
            listener->callback(type, parent, event, instance, user_data);
}

EXPORT xpti_result xptiNotifySubscribers(uint8_t id, uint16_t type, struct xpti_event *parent, struct xpti_event *event,
                                         uint64_t instance, const void *user_data) {
    if (!tracing())
        return XPTI_FALSE;
    if (!event && (!user_data || needs_event(type)))
        return XPTI_INVALIDARG;
    struct stream *stream = &all[id];
    if (!ACQUIRE(&stream->active) || muted)
        return is_known(id) ? XPTI_SUCCESS : XPTI_INVALIDARG;
    call(listeners(stream, type), type, parent, event, instance, user_data);
    call(ACQUIRE(&stream->every_type), type, parent, event, instance, user_data);
    return XPTI_SUCCESS;
}
