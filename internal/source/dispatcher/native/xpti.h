/* XPTI's binary interface in C. Tests hold it against oneAPI 2025.3's headers and 2026.2's library. */
#ifndef WEFT_XPTI_H
#define WEFT_XPTI_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef int32_t xpti_result;
enum {
    XPTI_SUCCESS = 0,
    XPTI_FALSE = 1,
    XPTI_FAIL = (int32_t)0x80004001,
    XPTI_DUPLICATE = (int32_t)0x80004003,
    XPTI_NOTFOUND = (int32_t)0x80004004,
    XPTI_UNDELETE = (int32_t)0x80004005,
    XPTI_INVALIDARG = (int32_t)0x80004006,
};

enum xpti_type {
    XPTI_ANY_TYPE = 0, /* to xptiCheckTraceEnabled */
    XPTI_NODE_CREATE = 4,
    XPTI_EDGE_CREATE = 6,
    XPTI_SIGNAL = 16,
    XPTI_WAIT_BEGIN = 22,
    XPTI_FUNCTION_BEGIN = 24,
    XPTI_FUNCTION_END = 25,
    XPTI_CALL_BEGIN = 28,
    XPTI_CALL_END = 29,
    XPTI_ALLOC_BEGIN = 32,
    XPTI_OBJECT_CONSTRUCT = 36,
    XPTI_OBJECT_ACCESSOR = 40,
    XPTI_QUEUE_CREATE = 42,
    XPTI_DIAGNOSTICS = 126,
    XPTI_USER_DEFINED = 128,
};

enum { XPTI_ALGORITHM = 2, XPTI_ACTIVE = 1, XPTI_NEW_EVENT_FLAGS = 0x39 };

enum xpti_payload_flag {
    XPTI_HAS_NAME = 1,
    XPTI_HAS_FILE = 2,
    XPTI_HAS_CODE = 4,
    XPTI_HAS_LINE = 8,
    XPTI_HAS_COLUMN = 0x10,
    XPTI_HAS_STACK = 0x20,
    XPTI_REGISTERED = 0x8000,
    XPTI_HAS_HASH = 0x20000,
};

enum xpti_object_type { XPTI_BINARY, XPTI_STRING, XPTI_SIGNED, XPTI_UNSIGNED, XPTI_FLOATING, XPTI_BOOLEAN };

/* How much optional metadata a runtime adds to a stream. New in oneAPI 2026. */
typedef uint8_t xpti_detail;
enum { XPTI_DETAIL_NONE, XPTI_DETAIL_BASIC, XPTI_DETAIL_NORMAL, XPTI_DETAIL_VERBOSE };

/* What a registered payload has in place of a name or a file. */
#define XPTI_NO_NAME "<unknown-function>"
#define XPTI_NO_FILE "<unknown-file>"

struct xpti_payload {
    const char *name, *stack_trace, *source_file;
    uint32_t line_no, column_no;
    const void *code_ptr_va;
    uint64_t internal, flags, uid[3];
};

/* libstdc++'s unordered_map<uint32_t, int32_t>, which subscribers walk with inlined
 * code. All nodes form one list, and a bucket points at the link before its first. */
struct xpti_node {
    struct xpti_node *next;
    uint32_t key;
    int32_t object;
};

struct xpti_metadata {
    struct xpti_node ***buckets;
    size_t bucket_count;
    struct xpti_node *first;
    size_t size;
    float max_load;
    size_t next_resize;
    struct xpti_node **single_bucket;
};

struct xpti_event {
    uint64_t unique_id, data_id, instance_id;
    uint16_t event_type, activity_type;
    uint32_t unused;
    uint64_t source_id, target_id;
    struct xpti_payload *payload;
    struct xpti_metadata metadata;
    void *global_user_data;
    uint64_t flags;
};

struct xpti_object {
    size_t size;
    const char *data;
    uint8_t type;
};

typedef void (*xpti_callback)(uint16_t type, struct xpti_event *parent, struct xpti_event *event, uint64_t instance,
                              const void *user_data);

/* The calls that weft's own subscriber makes. Those named weft* are additions to
 * XPTI, so another dispatcher lacks them. */

uint8_t xptiRegisterStream(const char *name);
xpti_result xptiRegisterCallback(uint8_t stream, uint16_t type, xpti_callback callback);
bool xptiCheckTraceEnabled(uint8_t stream, uint16_t type);
const char *xptiLookupString(uint32_t id);
struct xpti_object xptiLookupObject(int32_t id);
xpti_result xptiGetStashedTuple(char **key, uint64_t *value);
const struct xpti_event *xptiFindEvent(uint64_t id);
void xptiReleaseEvent(struct xpti_event *event);

/* Subscribes to every type of a stream, user-defined ones too. */
xpti_result weftRegisterStreamCallback(uint8_t stream, xpti_callback callback);

/* Returns the tool that registered a user-defined type or kind, or NULL. */
const char *weftLookupVendor(uint16_t type);

/* While set, nobody hears the calling thread. */
void weftMute(bool muted);

#endif
