/* The rare halves of map.h. */
#include "map.h"

struct map_slot mpi_no_slots[1];

bool mpi_grow_map(struct map *map) {
    enum { FIRST_SLOTS = 64 };
    size_t slots = map->mask ? 2 * (map->mask + 1) : FIRST_SLOTS;
    struct map grown = {mpi_allocate(slots, sizeof(struct map_slot)), slots - 1, map->used};
    if (!grown.slots)
        return false;
    for (size_t i = 0; i <= map->mask; i++)
        if (map->slots[i].value)
            *map_slot(&grown, map->slots[i].key) = map->slots[i];
    if (map->slots != mpi_no_slots)
        mpi_release(map->slots);
    *map = grown;
    return true;
}

/* Places again the keys after an emptied slot, since a search for them may have passed through it. */
void mpi_close_map_gap(struct map *map, struct map_slot *gap) {
    for (size_t i = (size_t)(gap - map->slots) + 1; map->slots[i & map->mask].value; i++) {
        struct map_slot moved = map->slots[i & map->mask];
        map->slots[i & map->mask].value = NULL;
        *map_slot(map, moved.key) = moved;
    }
}
