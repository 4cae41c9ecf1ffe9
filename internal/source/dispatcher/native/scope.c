/* What each thread keeps for the calls that it makes further down, and the defaults of scopes. */
#include "dispatcher.h"

static PER_THREAD struct {
    uint64_t universal_id;
    void *scope;
    struct entry *stashed_key;
    uint64_t stashed_value;
} self;

EXPORT uint64_t xptiGetUniversalId(void) { return self.universal_id; }
EXPORT void xptiSetUniversalId(uint64_t id) { self.universal_id = id; }

EXPORT const void *xptiGetTracepointScopeData(void) { return self.scope; }

EXPORT xpti_result xptiSetTracepointScopeData(void *tracepoint) {
    if (!tracepoint)
        return XPTI_INVALIDARG;
    self.scope = tracepoint;
    self.universal_id = VISIT_OF(tracepoint, as_tracepoint)->event.unique_id;
    return XPTI_SUCCESS;
}

EXPORT void xptiUnsetTracepointScopeData(void) {
    self.scope = NULL;
    self.universal_id = 0;
}

EXPORT xpti_result xptiStashTuple(const char *key, uint64_t value) {
    struct entry *copy = intern_text(&strings, key);
    if (!copy)
        return XPTI_FAIL;
    self.stashed_key = copy;
    self.stashed_value = value;
    return XPTI_SUCCESS;
}

xpti_result xptiGetStashedTuple(char **key, uint64_t *value) {
    if (!key || !value)
        return XPTI_INVALIDARG;
    if (!self.stashed_key)
        return XPTI_NOTFOUND;
    *key = self.stashed_key->bytes;
    *value = self.stashed_value;
    return XPTI_SUCCESS;
}

/* The SYCL runtime unstashes a command's queue before it notifies of the command.
 * Subscribers learn of the queue only because this does nothing. */
EXPORT void xptiUnstashTuple(void) {}

static _Atomic uint8_t default_stream = FRAMEWORK_STREAM_ID;
static _Atomic uint16_t default_kind = XPTI_ALGORITHM, default_type = XPTI_FUNCTION_BEGIN;
static atomic_bool scopes_notify;

EXPORT uint8_t xptiGetDefaultStreamID(void) { return ACQUIRE(&default_stream); }
EXPORT uint16_t xptiGetDefaultEventType(void) { return ACQUIRE(&default_kind); }
EXPORT uint16_t xptiGetDefaultTraceType(void) { return ACQUIRE(&default_type); }
EXPORT bool xptiCheckTracepointScopeNotification(void) { return ACQUIRE(&scopes_notify); }
EXPORT void xptiEnableTracepointScopeNotification(bool on) { RELEASE(&scopes_notify, on); }

/* As in XPTI, a low ID may be set before its stream is registered. */
EXPORT xpti_result xptiSetDefaultStreamID(uint8_t stream) {
    if (stream > INT8_MAX && !look_up(&streams, stream))
        return XPTI_INVALIDARG;
    RELEASE(&default_stream, stream);
    return XPTI_SUCCESS;
}

static xpti_result set_default(_Atomic uint16_t *which, uint16_t value) {
    if (value == 0)
        return XPTI_INVALIDARG;
    RELEASE(which, value);
    return XPTI_SUCCESS;
}

EXPORT xpti_result xptiSetDefaultEventType(uint16_t kind) { return set_default(&default_kind, kind); }
EXPORT xpti_result xptiSetDefaultTraceType(uint16_t type) { return set_default(&default_type, type); }
