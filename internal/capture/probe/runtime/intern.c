/* The tables that turn code addresses and strings into IDs.
 *
 * Invariants:
 *
 *  1. Tables change only under the lock. Entries, and tables that were outgrown,
 *     are never freed, so readers need no lock.
 *  2. An entry is published only after its definition has been delivered.
 *  3. A table is at most half full, so every search meets an empty slot.
 */
#include "internal.h"

#include <string.h>

typedef _Atomic(const struct weft_entry *) slot;

enum { FIRST_SHIFT = 64 - 10 };

static slot no_slots[2];
static struct weft_table no_table = {.shift = 63, .used = 1, .slots = no_slots};

_Atomic(struct weft_table *) weft_sites = &no_table;
static _Atomic(struct weft_table *) strings = &no_table;

void weft_forget_interned(void) {
    atomic_store(&weft_sites, &no_table);
    atomic_store(&strings, &no_table);
}

static size_t capacity(const struct weft_table *table) { return (size_t)1 << (64 - table->shift); }

/* Returns the entry for the key and text, or NULL. *place is where it belongs. */
WEFT_INLINE const struct weft_entry *search(const struct weft_table *table, uint64_t key, const char *text,
                                            size_t length, slot **place) {
    for (size_t i = weft_slot(table, key);; i = (i + 1) & (capacity(table) - 1)) {
        *place = &table->slots[i];
        const struct weft_entry *entry = atomic_load_explicit(*place, memory_order_acquire);
        if (!entry || (entry->key == key && entry->length == length && memcmp(entry->text, text, length) == 0))
            return entry;
    }
}

WEFT_INLINE const struct weft_entry *find(_Atomic(struct weft_table *) *table, uint64_t key, const char *text,
                                          size_t length) {
    slot *place;
    return search(atomic_load_explicit(table, memory_order_acquire), key, text, length, &place);
}

static void store(struct weft_table *table, const struct weft_entry *entry) {
    slot *place;
    if (!search(table, entry->key, entry->text, entry->length, &place))
        table->used++;
    atomic_store_explicit(place, entry, memory_order_release);
}

static struct weft_table *grow(const struct weft_table *old) {
    struct weft_table grown = {.shift = old == &no_table ? FIRST_SHIFT : old->shift - 1};
    struct weft_table *table = weft_allocate(sizeof grown);
    if (!table || !(grown.slots = weft_allocate(capacity(&grown) * sizeof(slot))))
        return NULL;
    *table = grown;
    for (size_t i = 0; i < capacity(old); i++)
        if (atomic_load(&old->slots[i]))
            store(table, atomic_load(&old->slots[i]));
    return table;
}

/* Returns fields.id. Without memory the ID is still good; it is only not kept. */
static uint32_t remember(_Atomic(struct weft_table *) *where, const struct weft_entry *fields, const char *text) {
    struct weft_table *table = atomic_load(where);
    struct weft_entry *entry = fields->id ? weft_allocate(sizeof *entry + fields->length + 1) : NULL;
    if (entry && (table->used < capacity(table) / 2 || (table = grow(table)))) {
        *entry = *fields;
        memcpy(entry->text, text, fields->length);
        store(table, entry);
        atomic_store_explicit(where, table, memory_order_release);
    }
    return fields->id;
}

static uint32_t define_site(const void *code) {
    const struct weft_module *module;
    if (!weft_find_module(code, &module))
        return 0;
    struct weft_entry entry = {.key = (uintptr_t)code, .unloadable = module && !module->permanent ? module : NULL};
    const struct weft_entry *known = find(&weft_sites, entry.key, "", 0);
    if (known && known->unloadable == entry.unloadable)
        return known->id;
    uint64_t args[] = {0, module ? module->id : 0, entry.key - (module ? module->bias : 0)};
    entry.id = weft_define(WEFT_KIND_ADDRESS, 3, args, NULL, 0);
    return remember(&weft_sites, &entry, "");
}

uint32_t weft_site_slow(const void *code) {
    const struct weft_entry *known = find(&weft_sites, (uintptr_t)code, "", 0);
    if (known && (!known->unloadable || weft_module_holds(known->unloadable, code)))
        return known->id;
    uint32_t id = 0;
    struct weft_shield shield = weft_raise_shield();
    if (weft_lock()) {
        id = define_site(code);
        weft_unlock();
    }
    weft_lower_shield(shield);
    return id;
}

WEFT_INLINE uint64_t load(const char *text, size_t size) {
    uint64_t word = 0;
    memcpy(&word, text, size);
    return word;
}

WEFT_INLINE uint64_t mix(uint64_t first, uint64_t second, uint64_t salt) {
    __uint128_t product = (__uint128_t)(first ^ salt) * (second ^ 0x94d049bb133111eb);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* This hash only picks a slot, and never leaves the process. It is on the path of
 * every named event, so no step waits for another, and the last overlaps the one before. */
WEFT_INLINE uint64_t hash_text(const char *text, size_t length) {
    const uint64_t step = 0xbf58476d1ce4e5b9;
    const char *end = text + length;
    if (length < 4)
        return length ? mix(load(text, 1) << 8 | load(text + length / 2, 1), load(end - 1, 1), step) + length : 0;
    if (length < 8)
        return mix(load(text, 4), load(end - 4, 4), step) + length;
    if (length < 16)
        return mix(load(text, 8), load(end - 8, 8), step) + length;
    uint64_t hash = length, salt = step;
    for (; end - text > 16; text += 16, salt += step)
        hash += mix(load(text, 8), load(text + 8, 8), salt);
    return hash + mix(load(end - 16, 8), load(end - 8, 8), salt);
}

static __attribute__((noinline)) uint32_t define_string(uint64_t hash, const char *text, size_t length) {
    uint32_t id = 0;
    struct weft_shield shield = weft_raise_shield();
    if (weft_lock()) {
        const struct weft_entry *known = find(&strings, hash, text, length);
        if (known) {
            id = known->id;
        } else {
            struct weft_entry entry = {.key = hash, .length = (uint32_t)length};
            entry.id = weft_define(WEFT_KIND_STRING, 1, (uint64_t[]){0}, text, length);
            id = remember(&strings, &entry, text);
        }
        weft_unlock();
    }
    weft_lower_shield(shield);
    return id;
}

uint32_t weft_string(const char *text, size_t length) {
    if (length > WEFT_MAX_BLOB)
        length = WEFT_MAX_BLOB;
    uint64_t hash = hash_text(text, length);
    const struct weft_entry *known = find(&strings, hash, text, length);
    return WEFT_LIKELY(known) ? known->id : define_string(hash, text, length);
}

uint32_t weft_name_slow(const char *text) {
    size_t length = strnlen(text, WEFT_MAX_BLOB);
    uint64_t hash = hash_text(text, length);
    const struct weft_entry *known = find(&strings, hash, text, length);
    uint32_t id = known ? known->id : define_string(hash, text, length);
    struct weft_ring *ring = weft_self.ring;
    if (ring) {
        *weft_guess(ring) = known;
        ring->last_name = id;
    }
    return id;
}
