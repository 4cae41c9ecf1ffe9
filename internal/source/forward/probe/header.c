/* The probe's side of weft.h. Programs keep the copy of that which they were built
 * with, so what weft_attach_1 returns must never change its ways.
 *
 * Where it can, it writes a brief record, whose one ID stands for the whole place. Size counts for as much as
 * instructions do, since each line of a ring has to be taken back from the recorder's core. IDs are kept in the
 * program's own streams and sites, which are zeros again when a library is loaded anew. The header of 1.0 gives no site.
 *
 * Invariants:
 *
 *  1. A site is filled at most once in an epoch, by the thread that claims it. It is read only once its state is the epoch.
 *  2. A site has one type, file and line, but may be given any stream and any name. Its brief serves only for
 *     the first of each, and only if that name is a constant, whose address then stands for its text.
 *  3. A signal handler may fork at any point. So an ID is kept only if the epoch was the same before and after
 *     it was found, and what is kept is checked between weft_enter and weft_leave.
 */
#include "forward.h"

#define WEFT_PROBE_SIDE_
#include "weft.h"

#include <endian.h>
#include <limits.h>
#include <string.h>

#define NOT_INLINED __attribute__((noinline))

_Static_assert((int)WEFT_TEXT_ == XPTI_STRING && (int)WEFT_BOOL_ == XPTI_BOOLEAN, "attributes have XPTI's types");

/* What a struct weft_site_ holds. */
struct site {
    _Atomic uint64_t state; /* the epoch in which it was filled, or the complement of that in which it was claimed */
    const char *name;       /* of the brief */
    uint32_t stream;        /* the ID of the brief's, or 0 if there is no brief */
    uint32_t brief, file;
};
_Static_assert(sizeof(struct site) <= sizeof(struct weft_site_), "programs have set this much aside");

/* A stream's wanted_ is one of these, or its ID plus the epoch. That sum is no more than any later epoch. */
enum { UNWANTED = -1, UNDECIDED, WANTED };

/* Threads take the IDs of spans in batches, so that they share no counter. */
enum { SPANS_IN_BATCH = 1 << 16 };
static __thread uint64_t last_span __attribute__((tls_model("initial-exec")));

WEFT_INLINE bool has_span_left(void) { return last_span % SPANS_IN_BATCH != 0; }

static uint64_t new_span(void) {
    static _Atomic uint64_t batches;
    if (!has_span_left())
        last_span = atomic_fetch_add(&batches, 1) * SPANS_IN_BATCH;
    return ++last_span;
}

static bool is_stream_wanted(struct weft_stream *stream) {
    int known = __atomic_load_n(&stream->wanted_, __ATOMIC_RELAXED);
    if (known == UNDECIDED) {
        known = forward_wanted(stream->identity_) ? WANTED : UNWANTED;
        __atomic_store_n(&stream->wanted_, known, __ATOMIC_RELAXED);
    }
    return known != UNWANTED;
}

/* Returns the ID that a stream holds, or 0. */
WEFT_INLINE uint32_t kept_stream_id(const struct weft_stream *stream) {
    int64_t id = __atomic_load_n(&stream->wanted_, __ATOMIC_ACQUIRE) - (int64_t)weft_current_epoch();
    return WEFT_LIKELY(id > 0) ? (uint32_t)id : 0;
}

WEFT_INLINE uint32_t stream_id(struct weft_stream *stream) {
    uint32_t kept = kept_stream_id(stream);
    if (WEFT_LIKELY(kept))
        return kept;
    uint64_t epoch = weft_current_epoch();
    uint32_t id = weft_string(stream->identity_, stream->length_);
    if (id && epoch + id <= INT_MAX && epoch == weft_current_epoch())
        __atomic_store_n(&stream->wanted_, (int)(epoch + id), __ATOMIC_RELEASE);
    return id;
}

WEFT_INLINE bool is_filled(const struct site *site) {
    return site && atomic_load_explicit(&site->state, memory_order_acquire) == weft_current_epoch();
}

WEFT_INLINE bool has_brief(const struct site *site, uint32_t stream, const char *name) {
    return is_filled(site) && name == site->name && stream == site->stream;
}

/* The arguments of a call that is not an end. */
struct use {
    struct weft_stream *stream;
    struct site *site; /* may be NULL */
    const char *name;  /* likewise */
    const char *file;
    uint32_t line, type;
};

/* Returns the ID of the text that records.go describes, or 0 if that is too long for a signal handler's stack. */
static uint32_t define_brief(const struct use *use) {
    char text[WEFT_MAX_BYTES];
    uint32_t numbers[] = {htole32(use->line), htole32(use->type)};
    size_t name_size = strlen(use->name) + 1, file_size = strlen(use->file) + 1;
    size_t length = sizeof numbers + name_size + file_size + use->stream->length_;
    if (length > sizeof text)
        return 0;
    char *end = mempcpy(text, numbers, sizeof numbers);
    end = mempcpy(end, use->name, name_size);
    end = mempcpy(end, use->file, file_size);
    memcpy(end, use->stream->identity_, use->stream->length_);
    return weft_string(text, length);
}

/* It leaves the site as it is if another thread has it, or a definition cannot be delivered. */
static __attribute__((cold, noinline)) void fill_site(const struct use *use) {
    struct site *site = use->site;
    uint64_t epoch = weft_current_epoch(), state = atomic_load(&site->state);
    if (state == epoch || state == ~epoch)
        return;
    uint32_t stream = stream_id(use->stream);
    uint32_t file = stream ? weft_string(use->file, strlen(use->file)) : 0;
    if (!file)
        return;
    uint32_t brief = forward_is_constant(use->name, site) ? define_brief(use) : 0;
    if (epoch != weft_current_epoch() || !atomic_compare_exchange_strong(&site->state, &state, ~epoch))
        return;
    site->name = use->name;
    site->stream = brief ? stream : 0;
    site->brief = brief;
    site->file = file;
    atomic_store_explicit(&site->state, epoch, memory_order_release);
}

/* Expand to the header, the count and the arguments of a record. */
#define BRIEF(site, span) weft_header(FORWARD_BRIEF, 1, 0, (site)->brief), WEFT_ARGS(span)
#define BRIEF_END(stream, span) weft_header(FORWARD_BRIEF_END, 1, 0, stream), WEFT_ARGS(span)

WEFT_INLINE void write_notification(const struct use *use, uint32_t stream, uint64_t span) {
    uint32_t file = is_filled(use->site) ? use->site->file : weft_string(use->file, strlen(use->file));
    uint32_t name = use->name ? weft_name(use->name) : 0;
    uint64_t header = weft_header(FORWARD_NOTIFICATION, FORWARD_ARGS_WITHOUT_EVENT, FORWARD_REFS, stream);
    uint64_t numbers = forward_numbers((uint16_t)use->type, XPTI_ALGORITHM, XPTI_ACTIVE);
    if (file && (name || !use->name))
        weft_write(header, WEFT_ARGS(name, file, 0, 0, numbers, use->line, span));
    else
        weft_lose();
}

/* Returns the ID of the span that begins, or 0. */
WEFT_INLINE uint64_t write_use(const struct use *use) {
    uint64_t span = use->type == WEFT_BEGIN_ ? new_span() : 0;
    if (use->site && !is_filled(use->site))
        fill_site(use);
    uint32_t stream = stream_id(use->stream);
    if (!stream)
        weft_lose();
    else if (has_brief(use->site, stream, use->name))
        weft_write(BRIEF(use->site, span));
    else
        write_notification(use, stream, span);
    return span;
}

WEFT_INLINE void write_end(struct weft_stream *of, uint64_t span) {
    uint32_t stream = stream_id(of);
    if (stream)
        weft_write(BRIEF_END(stream, span));
    else
        weft_lose();
}

static void write_attrs(const struct weft_attr *attrs) {
    for (; attrs->type_; attrs++)
        if (attrs->key_ && attrs->type_ != WEFT_TEXT_)
            forward_number(attrs->key_, attrs->type_, attrs->value_.bits);
        else if (attrs->key_ && attrs->value_.text)
            forward_text(attrs->key_, attrs->value_.text, strlen(attrs->value_.text));
}

/* Is notify for any case. */
static NOT_INLINED uint64_t notify_fully(struct weft_stream *stream, int type, uint64_t id, const char *name, const char *file,
                                         int line, const struct weft_attr *attrs) {
    if (!is_stream_wanted(stream) || !weft_enter())
        return 0;
    write_attrs(attrs);
    if (type == WEFT_END_)
        write_end(stream, id);
    else
        id = write_use(&(struct use){stream, (struct site *)(uintptr_t)id, name, file, (uint32_t)line, (uint32_t)type});
    weft_leave();
    return id;
}

/* A scope with a constant name and no attributes is the usual case. Its begin and its end each have a function
 * that makes no call, and so has few registers to save. */

static const struct weft_attr no_attrs[1];

static NOT_INLINED uint64_t begin_fully(struct weft_stream *stream, int line, struct site *site, const char *name, const char *file) {
    return notify_fully(stream, WEFT_BEGIN_, (uintptr_t)site, name, file, line, no_attrs);
}

static NOT_INLINED uint64_t end_fully(struct weft_stream *stream, uint64_t span) {
    return notify_fully(stream, WEFT_END_, span, NULL, NULL, 0, no_attrs);
}

static NOT_INLINED uint64_t begin_scope(struct weft_stream *of, int line, struct site *site, const char *name, const char *file) {
    if (!weft_try_enter())
        return begin_fully(of, line, site, name, file);
    uint32_t stream = kept_stream_id(of);
    uint64_t span = last_span + 1;
    bool is_usual = WEFT_LIKELY(stream) && WEFT_LIKELY(has_brief(site, stream, name)) && WEFT_LIKELY(has_span_left());
    if (is_usual && weft_try_write(BRIEF(site, span))) {
        last_span = span;
        weft_leave();
        return span;
    }
    weft_leave();
    return begin_fully(of, line, site, name, file);
}

static NOT_INLINED uint64_t end_scope(struct weft_stream *of, uint64_t span) {
    if (!weft_try_enter())
        return end_fully(of, span);
    uint32_t stream = kept_stream_id(of);
    bool is_written = WEFT_LIKELY(stream) && weft_try_write(BRIEF_END(stream, span));
    weft_leave();
    return is_written ? span : end_fully(of, span);
}

static uint64_t notify(struct weft_stream *stream, int type, uint64_t id, const char *name, const char *file, int line,
                       const struct weft_attr *attrs) {
    if (WEFT_LIKELY(!attrs->type_ && type == WEFT_BEGIN_))
        return begin_scope(stream, line, (struct site *)(uintptr_t)id, name, file);
    if (WEFT_LIKELY(!attrs->type_ && type == WEFT_END_))
        return end_scope(stream, id);
    return notify_fully(stream, type, id, name, file, line, attrs);
}

/* Each executable and library that includes weft.h calls this when it is loaded. */
WEFT_EXPORT weft_notify_fn_ *weft_attach_1(void) {
    if (!weft_start())
        return NULL;
    forward_note_module(__builtin_return_address(0));
    return notify;
}
