/* The tables of strings and objects, and the interning that all tables share.
 *
 * Invariants:
 *
 *  1. An index is at most half full, so every search meets an empty slot. One that
 *     is outgrown stays as it is for the readers that are still in it.
 *  2. An entry can be looked up by its ID before it can be found by its content.
 */
#include "dispatcher.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

typedef _Atomic(struct entry *) slot;

struct index {
    size_t mask;
    slot slots[];
};

struct table strings = {.limit = INT32_MAX}, objects = {.limit = INT32_MAX}, places = {.limit = INT32_MAX};
struct table streams = {.limit = UINT8_MAX - 1}, vendors = {.limit = UINT8_MAX - 1};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

void lock(void) { pthread_mutex_lock(&mutex); }
void unlock(void) { pthread_mutex_unlock(&mutex); }

__attribute__((constructor)) static void survive_fork(void) { pthread_atfork(lock, unlock, unlock); }

/* Blocks are chained so that a program's leak checker does not blame them on it. */
void *keep(size_t size) {
    static struct block {
        struct block *older;
        _Alignas(16) char bytes[];
    } *newest;
    struct block *block = size < PTRDIFF_MAX ? calloc(1, sizeof *block + size) : NULL;
    if (!block)
        return NULL;
    block->older = newest;
    newest = block;
    return block->bytes;
}

void *make_element(struct array *array, uint32_t index, size_t size) {
    unsigned number = chunk_of(index);
    if (!ACQUIRE(&array->chunks[number]))
        RELEASE(&array->chunks[number], keep(size << (FIRST_CHUNK_BITS + number)));
    return element(array, index, size);
}

static inline uint64_t word_at(const char *bytes, size_t size) {
    uint64_t word = 0;
    memcpy(&word, bytes, size);
    return word;
}

static inline uint64_t mix(uint64_t a, uint64_t b) {
    __uint128_t product = (__uint128_t)(a ^ 0x9e3779b97f4a7c15) * (b ^ 0xbf58476d1ce4e5b9);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* The last words overlap, which saves a loop over the last bytes. */
static inline uint64_t hash_of(const char *bytes, size_t size) {
    const char *end = bytes + size;
    uint64_t hash = size << 32;
    if (size < 4)
        return size ? mix(hash, word_at(bytes, 1) << 16 | word_at(bytes + size / 2, 1) << 8 | word_at(end - 1, 1)) : 0;
    if (size < 8)
        return mix(hash ^ word_at(bytes, 4), word_at(end - 4, 4));
    for (; end - bytes > 16; bytes += 16)
        hash = mix(hash ^ word_at(bytes, 8), word_at(bytes + 8, 8));
    return mix(hash ^ word_at(size > 16 ? end - 16 : bytes, 8), word_at(end - 8, 8));
}

struct entry *find(struct table *table, const void *bytes, size_t size, uint8_t tag) {
    struct index *index = ACQUIRE(&table->index);
    uint64_t hash = hash_of(bytes, size);
    for (size_t i = hash; index; i++) {
        struct entry *entry = ACQUIRE(&index->slots[i & index->mask]);
        if (!entry ||
            (entry->hash == hash && entry->size == size && entry->tag == tag && memcmp(entry->bytes, bytes, size) == 0))
            return entry;
    }
    return NULL;
}

struct entry *look_up(struct table *table, uint32_t id) {
    return id - 1 < ACQUIRE(&table->count) ? ACQUIRE((slot *)element(&table->by_id, id - 1, sizeof(slot))) : NULL;
}

static void place_in(struct index *index, struct entry *entry) {
    size_t i = entry->hash;
    while (ACQUIRE(&index->slots[i & index->mask]))
        i++;
    RELEASE(&index->slots[i & index->mask], entry);
}

static struct index *index_with_room(struct table *table, uint32_t count) {
    struct index *index = ACQUIRE(&table->index);
    if (index && count < index->mask / 2)
        return index;
    size_t size = index ? 2 * (index->mask + 1) : 256;
    if (!(index = keep(sizeof *index + size * sizeof(slot))))
        return NULL;
    index->mask = size - 1;
    for (uint32_t id = 1; id <= count; id++)
        place_in(index, look_up(table, id));
    RELEASE(&table->index, index);
    return index;
}

static struct entry *add(struct table *table, const void *bytes, size_t size, uint8_t tag) {
    uint32_t count = ACQUIRE(&table->count);
    struct index *index = count < table->limit ? index_with_room(table, count) : NULL;
    slot *by_id = index ? make_element(&table->by_id, count, sizeof(slot)) : NULL;
    struct entry *entry = by_id ? keep(sizeof *entry + size + 1) : NULL;
    if (!entry)
        return NULL;
    *entry = (struct entry){.hash = hash_of(bytes, size), .size = size, .id = count + 1, .tag = tag};
    memcpy(entry->bytes, bytes, size);
    RELEASE(by_id, entry);
    RELEASE(&table->count, entry->id);
    place_in(index, entry);
    return entry;
}

struct entry *intern(struct table *table, const void *bytes, size_t size, uint8_t tag) {
    struct entry *entry = find(table, bytes, size, tag);
    if (entry)
        return entry;
    lock();
    if (!(entry = find(table, bytes, size, tag)))
        entry = add(table, bytes, size, tag);
    unlock();
    return entry;
}

struct entry *intern_text(struct table *table, const char *text) {
    return text && *text ? intern(table, text, strlen(text), 0) : NULL;
}

void forget(struct table *table) {
    lock();
    RELEASE(&table->index, NULL);
    RELEASE(&table->count, 0);
    unlock();
}

EXPORT uint32_t xptiRegisterString(const char *text, char **copy) {
    struct entry *entry = copy ? intern_text(&strings, text) : NULL;
    if (copy)
        *copy = entry ? entry->bytes : NULL;
    return entry ? entry->id : UINT32_MAX;
}

const char *xptiLookupString(uint32_t id) {
    struct entry *entry = look_up(&strings, id);
    return entry ? entry->bytes : NULL;
}

/* The IDs of objects count from 0. */
EXPORT int32_t xptiRegisterObject(const char *data, size_t size, uint8_t type) {
    struct entry *entry = data ? intern(&objects, data, size, type) : NULL;
    return entry ? (int32_t)entry->id - 1 : INT32_MAX;
}

struct xpti_object xptiLookupObject(int32_t id) {
    struct entry *entry = look_up(&objects, (uint32_t)id + 1);
    return entry ? (struct xpti_object){entry->size, entry->bytes, entry->tag} : (struct xpti_object){0};
}

static uint16_t user_defined(const char *tool, uint8_t number) {
    struct entry *vendor = intern_text(&vendors, tool);
    return vendor ? (uint16_t)(vendor->id << 8 | XPTI_USER_DEFINED | number) : UINT16_MAX;
}

EXPORT uint16_t xptiRegisterUserDefinedTracePoint(const char *tool, uint8_t type) { return user_defined(tool, type); }
EXPORT uint16_t xptiRegisterUserDefinedEventType(const char *tool, uint8_t kind) { return user_defined(tool, kind); }

const char *weftLookupVendor(uint16_t type) {
    struct entry *vendor = look_up(&vendors, type >> 8);
    return vendor ? vendor->bytes : NULL;
}
