/* Communicators: who is in them, and what has been counted on them.
 * A communicator's ID is a hash that each of its ranks can work out alone, since weft sends no message.
 * Messages and collectives are numbered, so that they match even in a trace that lacks its start. */
#ifndef WEFT_MPI_COMMS_H
#define WEFT_MPI_COMMS_H

#include "map.h"

#pragma GCC visibility push(hidden)

/* A list of ranks. If it has no array, it counts up from 0. */
struct ranks {
    int count;
    int *at;
};

/* What a communicator shares with its duplicates. Only users ever changes. */
struct layout {
    size_t users;
    int rank, size;
    struct ranks peers;                 /* in the world: the members, or an intercommunicator's other group */
    struct ranks sources, destinations; /* in the communicator, or NOBODY */
    bool is_inter;
    bool is_foreign; /* it has processes of another job, which have no ranks here. Its calls are bare spans */
    uint64_t hash;   /* of the members, and the same in both groups */
    char *lists;     /* the last three fields of a "comm" */
};

/* The messages of one peer and tag. A count is COUNT_LOST once it can no longer be trusted. */
struct channel {
    uint64_t key; /* 0 if the slot is empty */
    uint64_t sent, received;
};
#define COUNT_LOST UINT64_MAX

struct comm {
    size_t users; /* its handle, and the requests and windows that need it */
    uint64_t id;
    struct layout *layout;
    _Atomic uint64_t text; /* the ID of its "comm", with mpi.forks in the upper half; or 0 */

    uint64_t collectives, persistent_collectives;
    struct channel *channels;
    size_t channel_mask, channels_used;
    bool is_full;           /* it takes no more channels, since one that it refused would restart at 1 */
    bool receives_are_lost; /* a wildcard has taken a message unseen */
    struct request *posted; /* the receives that are pending, newest first */
};

enum { WORLD_ID = 1 };

extern struct mpi_world {
    bool is_known;
    int rank, size;
    uint64_t job;
} mpi_world;

WEFT_INLINE int world_rank(const struct comm *comm, int rank) {
    const int *at = comm->layout->peers.at;
    return rank < 0 ? NONE : at ? at[rank] : rank;
}

WEFT_INLINE bool is_peer(const struct comm *comm, int rank) { return (unsigned)rank < (unsigned)comm->layout->peers.count; }

static inline uint64_t hash_more(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0xbf58476d1ce4e5b9 + 0x9e3779b97f4a7c15;
    hash = (hash ^ hash >> 31) * 0x94d049bb133111eb;
    return hash ^ hash >> 29;
}

static inline uint64_t hash_more_text(uint64_t hash, const char *text) {
    for (; *text; text++)
        hash = hash_more(hash, (unsigned char)*text);
    return hash;
}

/* Makes a hash into an ID that JSON holds exactly, and that is not the world's. */
static inline uint64_t id_of_hash(uint64_t hash) { return hash % ((UINT64_C(1) << 53) - 2) + 2; }

/* layouts.c. These return NULL if there is no memory. */

RARE struct layout *mpi_ask_layout(mpi_word comm);
RARE struct layout *mpi_plain_layout(int rank, int size, int first_world_rank);
RARE void mpi_free_layout(struct layout *layout);

/* comms.c */

extern struct map mpi_comms; /* by handle */

/* Returns the communicator that a handle is known to stand for, or NULL. */
WEFT_INLINE struct comm *find_comm(mpi_word handle) {
    take_lock();
    struct comm *comm = map_get(&mpi_comms, handle);
    drop_lock();
    return comm;
}

/* Is find_comm for a handle that MPI has just accepted. One whose making was not seen gets an ID that no other rank has. */
struct comm *mpi_learn_comm(mpi_word handle);

/* These need the lock. A new communicator has one user, and a NULL layout gives NULL. */
RARE struct comm *mpi_new_comm(uint64_t id, struct layout *layout);
RARE struct comm *mpi_bind_comm(mpi_word handle, struct comm *comm);
RARE void mpi_free_comm(struct comm *comm);

WEFT_INLINE struct comm *hold_comm(struct comm *comm) {
    comm->users++;
    return comm;
}

WEFT_INLINE void release_comm(struct comm *comm) {
    if (comm && --comm->users == 0)
        mpi_free_comm(comm);
}

/* Returns the ID of its "comm", or 0. Call it between weft_enter and weft_leave. */
RARE uint32_t mpi_define_comm(struct comm *comm);

/* channels.c. All of it needs the lock. */

RARE struct channel *mpi_add_channel(struct comm *comm, uint64_t key);
void mpi_free_channels(struct comm *comm);

WEFT_INLINE struct channel *channel_slot(const struct comm *comm, uint64_t key) {
    for (size_t i = spread(key ^ key >> 32);; i++) {
        struct channel *slot = &comm->channels[i & comm->channel_mask];
        if (WEFT_LIKELY(slot->key == key) || !slot->key)
            return slot;
    }
}

/* Returns the counts for a rank of the communicator and a tag. Those that there is no room for are lost. */
WEFT_INLINE struct channel *channel_of(struct comm *comm, int rank, int tag) {
    uint64_t key = (uint64_t)(rank + 1u) << 32 | (uint32_t)tag;
    struct channel *slot = channel_slot(comm, key);
    return WEFT_LIKELY(slot->key) ? slot : mpi_add_channel(comm, key);
}

WEFT_INLINE bool are_counts_lost(void) { return atomic_load_explicit(&mpi.counts_are_lost, memory_order_relaxed); }

/* These return the sequence of one more message, or 0. */
WEFT_INLINE uint64_t count_one(uint64_t *count) { return WEFT_UNLIKELY(*count == COUNT_LOST || are_counts_lost()) ? 0 : ++*count; }
WEFT_INLINE uint64_t count_send(struct comm *comm, int rank, int tag) { return count_one(&channel_of(comm, rank, tag)->sent); }

WEFT_INLINE uint64_t count_receive(struct comm *comm, int rank, int tag) {
    return comm->receives_are_lost ? 0 : count_one(&channel_of(comm, rank, tag)->received);
}

/* Takes back the sequence of a send that came to nothing. */
RARE void mpi_uncount_send(struct comm *comm, int rank, int tag, uint64_t sequence);

/* Says that a receive, which may have wildcards, has perhaps taken a message unseen. */
RARE void mpi_lose_receive(struct comm *comm, int rank, int tag);

/* setup.c */

/* Defines the world if MPI was initialised unseen. */
RARE void mpi_find_world(void);

/* Gives the group of all ranks of the job, which the caller frees. It returns false if there is none. */
RARE bool mpi_ask_world_group(mpi_word *group);

#pragma GCC visibility pop
#endif
