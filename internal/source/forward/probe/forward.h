/* What the subscriber that forwards XPTI's streams shares with weft.h's probe, and
 * with the probe of a runtime that knows its streams' user data.
 *
 * A notification is a record for each attribute and then one for itself. The functions
 * that write them are called between weft_enter and weft_leave, so nothing comes between.
 */
#ifndef WEFT_FORWARD_H
#define WEFT_FORWARD_H

#include "../../dispatcher/native/xpti.h"
#include "records.h"
#include "weft_probe.h"

#include <string.h>

#pragma GCC visibility push(hidden)

/* The calls of the dispatcher that announced a stream. */
struct forward_dispatcher {
    __typeof__(xptiRegisterStream) *register_stream;
    __typeof__(xptiRegisterCallback) *register_callback;
    __typeof__(xptiLookupString) *lookup_string;
    __typeof__(xptiLookupObject) *lookup_object;
    /* These may be NULL. */
    __typeof__(xptiCheckTraceEnabled) *has_listener;
    __typeof__(xptiGetStashedTuple) *get_stashed;
    __typeof__(weftRegisterStreamCallback) *register_for_all;
    __typeof__(weftLookupVendor) *lookup_vendor;
    __typeof__(weftMute) *mute;
    __typeof__(xptiFindEvent) *find_event;
    __typeof__(xptiReleaseEvent) *release_event;
};

/* The arguments of a callback. */
struct forward_call {
    uint16_t type;
    struct xpti_event *parent, *event;
    uint64_t instance;
    const void *user_data;
};

struct forward_stream;
typedef void forward_handler(const struct forward_stream *stream, const struct forward_call *call);

/* How a stream is recorded. */
struct forward_plan {
    forward_handler *handle; /* NULL if it is not */
    xpti_detail detail;
    /* The runtime notifies here instead of on another stream, once anyone listens here.
     * So weft listens only if another subscriber does. */
    bool diverts;
};

/* It never changes once published. */
struct forward_stream {
    struct forward_dispatcher dispatcher;
    struct forward_plan plan;
    size_t length;
    char identity[]; /* the name, a zero byte and the version */
};

/* What a notification's record holds. Text that is NULL is left out. */
struct forward_notice {
    const char *stream;
    size_t stream_length;
    const char *name;
    size_t name_length;
    const char *file, *type_vendor, *kind_vendor;
    const void *code; /* names it, if it has no name */
    uint32_t line, column;
    uint16_t type, kind, activity;
    uint64_t instance, event, visit, parent, source, target;
};

/* Returns the ID of text, or 0 for none. If text cannot be defined it clears *whole. */
WEFT_INLINE uint32_t forward_define(const char *text, size_t length, bool *whole) {
    uint32_t id = text ? weft_string(text, length) : 0;
    *whole &= id || !text;
    return id;
}

WEFT_INLINE uint32_t forward_define_text(const char *text, bool *whole) {
    return forward_define(text, text ? strlen(text) : 0, whole);
}

/* As in records.go. */
enum { FORWARD_REFS = 4, FORWARD_ARGS_WITHOUT_EVENT = 7 };

WEFT_INLINE uint64_t forward_numbers(uint16_t type, uint16_t kind, uint16_t activity) {
    return type | (uint64_t)kind << 16 | (uint64_t)activity << 32;
}

/* It is inlined so that the fields that a caller leaves out cost nothing. */
WEFT_INLINE void forward_write(const struct forward_notice *n) {
    bool whole = true;
    uint32_t stream = forward_define(n->stream, n->stream_length, &whole);
    uint32_t name = forward_define(n->name, n->name_length, &whole);
    if (!n->name && n->code) {
        name = weft_site((const char *)n->code + 1); /* sites are return addresses, so the byte before one is looked up */
        whole &= name != 0;
    }
    uint64_t args[] = {
        name, forward_define_text(n->file, &whole), forward_define_text(n->type_vendor, &whole),
        forward_define_text(n->kind_vendor, &whole), forward_numbers(n->type, n->kind, n->activity),
        n->line | (uint64_t)n->column << 32, n->instance, n->event, n->visit, n->parent, n->source, n->target,
    };
    size_t count = n->event | n->parent ? sizeof args / sizeof *args : FORWARD_ARGS_WITHOUT_EVENT;
    if (whole)
        weft_write(weft_header(FORWARD_NOTIFICATION, count, FORWARD_REFS, stream), count, args);
    else
        weft_lose();
}

/* write.c */

void forward_number(const char *key, enum xpti_object_type type, uint64_t bits);
void forward_text(const char *key, const char *text, size_t length); /* for text that seldom repeats */
void forward_object(const char *key, struct xpti_object object);

/* Reports whether the user's filters let a stream through. */
bool forward_wanted(const char *stream);

/* constants.c */

/* Takes note of the executable or library that holds some code. Call it each time that one is loaded. */
void forward_note_module(const void *code);

/* Reports whether text is a constant of the module that holds a variable, and so cannot change while that
 * exists. The module must have been noted. It takes no lock. */
bool forward_is_constant(const char *text, const void *variable);

/* subscriber.c */

struct forward_notice forward_describe(const struct forward_stream *stream, const struct forward_call *call);

/* Writes the event's metadata, or if chosen is not NULL, the keys that it picks. */
void forward_metadata(const struct forward_stream *stream, const struct xpti_event *event, bool (*chosen)(const char *key));

/* What the probe of a runtime adds to the subscriber. */
struct forward_extension {
    /* For a stream of the runtime's it returns true, and sets *plan. */
    bool (*claim)(const char *stream, struct forward_plan *plan);
    /* It is told of each stream that is finalised. */
    void (*finish)(const char *stream);
    const struct forward_extension *next;
};

/* Call it from a constructor. The extension must last. */
void forward_extend(struct forward_extension *extension);

#pragma GCC visibility pop
#endif
