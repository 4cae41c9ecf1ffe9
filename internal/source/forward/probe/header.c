/* The probe's side of weft.h. Programs keep the copy of that which they were built
 * with, so what weft_attach_1 returns must never change its ways. */
#include "forward.h"

#define WEFT_PROBE_SIDE_
#include "weft.h"

#include <string.h>

_Static_assert((int)WEFT_TEXT_ == XPTI_STRING && (int)WEFT_BOOL_ == XPTI_BOOLEAN, "attributes have XPTI's types");

/* Threads take IDs in batches, so that they share no counter. */
static uint64_t new_id(void) {
    enum { BATCH = 1 << 16 };
    static _Atomic uint64_t batches;
    static __thread uint64_t last __attribute__((tls_model("initial-exec")));
    if (last % BATCH == 0)
        last = atomic_fetch_add(&batches, 1) * BATCH;
    return ++last;
}

static bool wanted(struct weft_stream *stream) {
    int known = __atomic_load_n(&stream->wanted_, __ATOMIC_RELAXED);
    if (!known)
        __atomic_store_n(&stream->wanted_, known = forward_wanted(stream->identity_) ? 1 : -1, __ATOMIC_RELAXED);
    return known > 0;
}

static uint64_t notify(struct weft_stream *stream, int type, uint64_t id, const char *name, const char *file, int line,
                       const struct weft_attr *attrs) {
    if (!wanted(stream) || !weft_enter())
        return 0;
    for (; attrs->type_; attrs++)
        if (attrs->key_ && attrs->type_ != WEFT_TEXT_)
            forward_number(attrs->key_, attrs->type_, attrs->value_.bits);
        else if (attrs->key_ && attrs->value_.text)
            forward_text(attrs->key_, attrs->value_.text, strlen(attrs->value_.text));
    if (type == WEFT_BEGIN_)
        id = new_id();
    forward_write(&(struct forward_notice){
        .stream = stream->identity_, .stream_length = stream->length_, .name = name, .name_length = name ? strlen(name) : 0,
        .file = file, .line = (uint32_t)line, .type = (uint16_t)type, .kind = XPTI_ALGORITHM, .activity = XPTI_ACTIVE,
        .instance = id,
    });
    weft_leave();
    return id;
}

WEFT_EXPORT weft_notify_fn_ *weft_attach_1(void) { return weft_start() ? notify : NULL; }
