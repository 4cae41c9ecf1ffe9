/* What the subscriber that forwards XPTI's streams shares with weft.h's probe, and
 * with the probe of a runtime that knows its streams' user data.
 *
 * A notification is a record for each attribute and then one for itself. The functions
 * that write them are called between weft_enter and weft_leave, so nothing comes between.
 */
#ifndef WEFT_FORWARD_H
#define WEFT_FORWARD_H

#include "../../dispatcher/native/xpti.h"
#include "weft_probe.h"

#pragma GCC visibility push(hidden)

/* As in records.go. An attribute's kind is FORWARD_ATTR plus its xpti_object_type. */
enum { FORWARD_NOTIFICATION = 0x400, FORWARD_ATTR = 0x410 };

/* The calls of the dispatcher that announced a stream. */
struct forward_dispatcher {
    __typeof__(xptiRegisterStream) *register_stream;
    __typeof__(xptiRegisterCallback) *register_callback;
    __typeof__(xptiLookupString) *lookup_string;
    __typeof__(xptiLookupObject) *lookup_object;
    /* These may be NULL. */
    __typeof__(xptiGetStashedTuple) *get_stashed;
    __typeof__(weftRegisterStreamCallback) *register_for_all;
    __typeof__(weftLookupVendor) *lookup_vendor;
    __typeof__(weftMute) *mute;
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

/* It never changes once published. */
struct forward_stream {
    struct forward_dispatcher dispatcher;
    forward_handler *handle;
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

/* write.c */

void forward_number(const char *key, enum xpti_object_type type, uint64_t bits);
void forward_text(const char *key, const char *text, size_t length); /* for text that seldom repeats */
void forward_object(const char *key, struct xpti_object object);
void forward_write(const struct forward_notice *notice);

/* Reports whether the user's filters let a stream through. */
bool forward_wanted(const char *stream);

/* subscriber.c */

struct forward_notice forward_describe(const struct forward_stream *stream, const struct forward_call *call);

/* Writes the event's metadata, or if chosen is not NULL, the keys that it picks. */
void forward_metadata(const struct forward_stream *stream, const struct xpti_event *event, bool (*chosen)(const char *key));

/* A runtime's probe defines this. For a stream of its own it returns true, and sets
 * *handle: to NULL if the stream is not to be recorded. */
bool forward_claim(const char *stream, forward_handler **handle);

#pragma GCC visibility pop
#endif
