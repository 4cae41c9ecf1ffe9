/* The tables of domains, registered strings and categories. Python's profiler registers a
 * function's name at every call, so a table must find what it already has.
 *
 * A table is a tree, in which the digits of a key's hash give the path. Invariants:
 *
 *  1. A link is set once, from NULL to a node that is complete. So nothing takes a lock,
 *     and a fork at any moment leaves the child a whole table.
 *  2. Threads that add the same key race for the same link, and the loser finds the winner's node.
 */
#include "tool.h"

struct name_table {
    _Atomic(struct nvtx_name *) root;
    _Atomic size_t count;
};

static struct name_table domains, registered_strings, categories;

/* FNV-1a, with its upper half folded in, since the path starts from the lowest bits. */
static uint64_t hash_key(const unsigned char *key, size_t length) {
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ key[i]) * 0x100000001b3;
    return hash ^ hash >> 32;
}

/* Returns the node with a key, or NULL. *link is then where it belongs. */
static struct nvtx_name *find_name(struct name_table *table, const void *key, size_t length,
                                   _Atomic(struct nvtx_name *) **link) {
    *link = &table->root;
    for (uint64_t path = hash_key(key, length);; path >>= NVTX_BRANCH_BITS) {
        struct nvtx_name *node = atomic_load_explicit(*link, memory_order_acquire);
        if (!node || (node->length == length && memcmp(node->text, key, length) == 0))
            return node;
        *link = &node->children[path % (1 << NVTX_BRANCH_BITS)];
    }
}

static struct nvtx_name *new_name(struct name_table *table, const void *key, size_t length) {
    struct nvtx_name *node = nvtx_allocate(sizeof *node + length + 1);
    if (!node)
        return NULL;
    node->number = atomic_fetch_add(&table->count, 1);
    node->length = length;
    memcpy(node->text, key, length);
    return node;
}

/* Returns the node with a key, which it adds if need be, or NULL without memory. */
static struct nvtx_name *intern_name(struct name_table *table, const void *key, size_t length) {
    for (;;) {
        _Atomic(struct nvtx_name *) *link;
        struct nvtx_name *node = find_name(table, key, length, &link);
        if (node)
            return node;
        node = new_name(table, key, length);
        struct nvtx_name *empty = NULL;
        if (!node || atomic_compare_exchange_strong(link, &empty, node))
            return node;
        nvtx_free(node);
    }
}

static const struct nvtx_name *intern_text(struct name_table *table, const char *text) {
    return text ? intern_name(table, text, strlen(text)) : NULL;
}

const struct nvtx_name *nvtx_create_domain(const char *name) { return intern_text(&domains, name); }

const struct nvtx_name *nvtx_register_string(const struct nvtx_name *domain, const char *text) {
    (void)domain; /* a string reads the same in any */
    return intern_text(&registered_strings, text);
}

/* It has no padding, so its bytes can be compared. */
struct category_key {
    const struct nvtx_name *domain;
    uintptr_t category;
};

void nvtx_name_category(const struct nvtx_name *domain, uint32_t category, const char *name) {
    struct category_key key = {domain, category};
    struct nvtx_name *node = intern_name(&categories, &key, sizeof key);
    if (node)
        atomic_store(&node->label, nvtx_register_string(domain, name));
}

const struct nvtx_name *nvtx_category_name(const struct nvtx_name *domain, uint32_t category) {
    struct category_key key = {domain, category};
    _Atomic(struct nvtx_name *) *link;
    struct nvtx_name *node = find_name(&categories, &key, sizeof key, &link);
    return node ? atomic_load(&node->label) : NULL;
}
