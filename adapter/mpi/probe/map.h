/* A map from handles, or hashes, to pointers. It is open-addressed, and at most half full. */
#ifndef WEFT_MPI_MAP_H
#define WEFT_MPI_MAP_H

#include "tracer.h"

#pragma GCC visibility push(hidden)

struct map_slot {
    uint64_t key;
    void *value; /* NULL if the slot is empty */
};

struct map {
    struct map_slot *slots;
    size_t mask, used;
};

extern struct map_slot mpi_no_slots[1];
#define EMPTY_MAP {mpi_no_slots, 0, 0}

WEFT_INLINE size_t spread(uint64_t key) { return key * 0x9e3779b97f4a7c15 >> 32; }

/* Returns the slot that has the key, or the empty one where it belongs. */
WEFT_INLINE struct map_slot *map_slot(const struct map *map, uint64_t key) {
    for (size_t i = spread(key);; i++) {
        struct map_slot *slot = &map->slots[i & map->mask];
        if (WEFT_LIKELY(slot->key == key) || WEFT_LIKELY(!slot->value))
            return slot;
    }
}

WEFT_INLINE void *map_get(const struct map *map, uint64_t key) { return map_slot(map, key)->value; }

RARE bool mpi_grow_map(struct map *map);
void mpi_close_map_gap(struct map *map, struct map_slot *gap);

/* Adds a key that is not there. It returns false if there is no memory. */
WEFT_INLINE bool map_add(struct map *map, uint64_t key, void *value) {
    if (!WEFT_LIKELY(2 * map->used < map->mask) && !mpi_grow_map(map))
        return false;
    *map_slot(map, key) = (struct map_slot){key, value};
    map->used++;
    return true;
}

/* Removes a key, and returns its value or NULL. */
WEFT_INLINE void *map_take(struct map *map, uint64_t key) {
    struct map_slot *slot = map_slot(map, key);
    void *value = slot->value;
    if (!value)
        return NULL;
    slot->value = NULL;
    map->used--;
    if (WEFT_UNLIKELY(map->slots[(size_t)(slot - map->slots + 1) & map->mask].value))
        mpi_close_map_gap(map, slot);
    return value;
}

#pragma GCC visibility pop
#endif
