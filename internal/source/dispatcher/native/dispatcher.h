/* What the files of the dispatcher share.
 *
 * Invariants:
 *
 *  1. Checking, notifying and looking up take no lock. Whatever they read is
 *     published with a release store, and is never moved or freed. So no order of
 *     teardown, and no call after the last finalisation, can meet freed memory.
 *  2. One lock guards the entry of anything new into a table or a list of
 *     callbacks. No subscriber, and no call of the loader, runs under it.
 *  3. A null argument or an unknown ID gives an error result.
 */
#ifndef WEFT_DISPATCHER_H
#define WEFT_DISPATCHER_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define EXPORT __attribute__((visibility("default")))
#define ACQUIRE(place) atomic_load_explicit(place, memory_order_acquire)
#define RELEASE(place, value) atomic_store_explicit(place, value, memory_order_release)
#define PER_THREAD __thread __attribute__((tls_model("initial-exec")))

#pragma GCC visibility push(default)
#include "xpti.h"
#pragma GCC visibility pop

#pragma GCC visibility push(hidden)

/* tables.c */

void lock(void);
void unlock(void);

/* Returns zeroed memory that is never freed, or NULL. Needs the lock. */
void *keep(size_t size);

/* An array whose elements never move. Each chunk is twice the size of the one before. */
enum { FIRST_CHUNK_BITS = 6 };
struct array {
    _Atomic(char *) chunks[33 - FIRST_CHUNK_BITS];
};

static inline unsigned chunk_of(uint32_t index) { return 31 - __builtin_clz((index >> FIRST_CHUNK_BITS) + 1); }

/* Returns NULL if the element has not been made. */
static inline void *element(struct array *array, uint32_t index, size_t size) {
    unsigned number = chunk_of(index);
    char *chunk = ACQUIRE(&array->chunks[number]);
    return chunk ? chunk + (index - ((((size_t)1 << number) - 1) << FIRST_CHUNK_BITS)) * size : NULL;
}

/* Returns NULL if there is no memory. Needs the lock. */
void *make_element(struct array *array, uint32_t index, size_t size);

/* Interned bytes, with a zero after them. Equal bytes with different tags stay apart. */
struct entry {
    uint64_t hash;
    _Atomic uint64_t visits;
    size_t size;
    uint32_t id; /* from 1 */
    uint8_t tag;
    _Alignas(16) char bytes[];
};

struct table {
    _Atomic(struct index *) index;
    _Atomic uint32_t count;
    uint32_t limit;
    struct array by_id;
};

extern struct table strings, objects, places, streams, vendors;

/* These return NULL for what is not there, and for what a table has no room for. */
struct entry *find(struct table *table, const void *bytes, size_t size, uint8_t tag);
struct entry *intern(struct table *table, const void *bytes, size_t size, uint8_t tag);
struct entry *intern_text(struct table *table, const char *text); /* nor is empty text ever there */
struct entry *look_up(struct table *table, uint32_t id);
void forget(struct table *table);

/* life.c */

/* Loads the subscribers, if that has not been done. */
void start(void);

/* Tells the user, by way of the recorder if there is one. */
__attribute__((format(printf, 1, 2))) void say(const char *format, ...);

enum { UNSTARTED, OFF, ON };
extern _Atomic int state;

static inline bool tracing(void) {
    int now = ACQUIRE(&state);
    if (__builtin_expect(now == UNSTARTED, 0)) {
        start();
        now = ACQUIRE(&state);
    }
    return now == ON;
}

void tell_finish(const char *stream);

/* detail.c */

void set_detail(const char *stream, xpti_detail level);
void forget_details(void);

/* sonames.c */

/* Returns the path of another dispatcher that a subscriber's calls go to, or NULL. */
const char *other_dispatcher(void *subscriber);

/* streams.c */

#define FRAMEWORK_STREAM "xpti.framework"
enum { FRAMEWORK_STREAM_ID = 1 };

void forget_callbacks(void);

/* events.c */

/* One visit to a place. Its first four words are the C++ objects of XPTI's four
 * interfaces, so a pointer to one of them leads back to the visit. */
struct visit {
    const void *as_payload, *as_event, *as_metadata, *as_tracepoint;
    struct xpti_event event;
    struct xpti_payload payload;
    struct xpti_node *cursor; /* of first_item and next_item */
    _Atomic uint64_t live_id; /* or 0 once it is released */
    uint64_t last_id;
    _Atomic uint32_t next_free;
    uint32_t pool;
};

#define VISIT_OF(pointer, field) ((struct visit *)((char *)(pointer) - offsetof(struct visit, field)))

bool is_valid(const struct xpti_payload *payload);

/* interfaces.c */

void set_interfaces(struct visit *visit);

/* metadata.c */

EXPORT xpti_result xptiAddMetadata(struct xpti_event *event, const char *key, int32_t object);
void init_metadata(struct xpti_metadata *map);
void free_metadata(struct xpti_metadata *map);

#pragma GCC visibility pop
#endif
