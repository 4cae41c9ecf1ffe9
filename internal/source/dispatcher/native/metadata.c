/* The metadata of events.
 *
 * Invariants:
 *
 *  1. A subscriber may change a map with libstdc++'s own code. So nodes come from
 *     malloc, as those of operator new do, and there may be any number of buckets.
 *  2. Threads that add a key to one map take turns, by a flag that its address picks.
 *     A node is whole before it is linked, so readers need no lock.
 */
#include "dispatcher.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

enum { STRIPE_BITS = 6 };

static struct {
    _Alignas(64) atomic_bool taken;
} stripes[1 << STRIPE_BITS];

static void free_stripes(void) {
    for (int i = 0; i < 1 << STRIPE_BITS; i++)
        RELEASE(&stripes[i].taken, false);
}

__attribute__((constructor)) static void free_stripes_at_fork(void) { pthread_atfork(NULL, NULL, free_stripes); }

void init_metadata(struct xpti_metadata *map) {
    *map = (struct xpti_metadata){.buckets = &map->single_bucket, .bucket_count = 1, .max_load = 1};
}

void free_metadata(struct xpti_metadata *map) {
    for (struct xpti_node *node = map->first, *next; node; node = next) {
        next = node->next;
        free(node);
    }
    if (map->buckets != &map->single_bucket)
        free(map->buckets);
    init_metadata(map);
}

static inline bool replace(struct xpti_metadata *map, uint32_t key, int32_t object) {
    struct xpti_node *node = __atomic_load_n(&map->first, __ATOMIC_ACQUIRE);
    while (node && node->key != key)
        node = __atomic_load_n(&node->next, __ATOMIC_ACQUIRE);
    if (node)
        __atomic_store_n(&node->object, object, __ATOMIC_RELEASE);
    return node;
}

static xpti_result insert(struct xpti_metadata *map, uint32_t key, int32_t object) {
    struct xpti_node *node = malloc(sizeof *node), ***bucket = &map->buckets[key % map->bucket_count];
    if (!node)
        return XPTI_FAIL;
    if (!*bucket) { /* it goes before the other buckets' nodes */
        if (map->first)
            map->buckets[map->first->key % map->bucket_count] = &node->next;
        *bucket = &map->first;
    }
    *node = (struct xpti_node){**bucket, key, object};
    __atomic_store_n(*bucket, node, __ATOMIC_RELEASE);
    __atomic_store_n(&map->size, map->size + 1, __ATOMIC_RELAXED);
    return XPTI_SUCCESS;
}

xpti_result xptiAddMetadata(struct xpti_event *event, const char *name, int32_t object) {
    struct entry *key = event && (uint32_t)object < ACQUIRE(&objects.count) ? intern_text(&strings, name) : NULL;
    if (!key)
        return XPTI_INVALIDARG;
    struct xpti_metadata *map = &event->metadata;
    if (replace(map, key->id, object))
        return XPTI_DUPLICATE;
    atomic_bool *taken = &stripes[(uintptr_t)map * 0x9e3779b97f4a7c15 >> (64 - STRIPE_BITS)].taken;
    while (atomic_exchange_explicit(taken, true, memory_order_acquire))
        sched_yield();
    xpti_result result = replace(map, key->id, object) ? XPTI_DUPLICATE : insert(map, key->id, object);
    RELEASE(taken, false);
    return result;
}

EXPORT struct xpti_metadata *xptiQueryMetadata(struct xpti_event *event) { return event ? &event->metadata : NULL; }
