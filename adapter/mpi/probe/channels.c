/* The counts of a communicator's messages. A program may use a new tag for each, so the tables are bounded. */
#include "comms.h"

/* A communicator may always have FREE_SLOTS. Past that, all share MOST_SLOTS, which take 24 MiB. */
enum { FIRST_SLOTS = 16, FREE_SLOTS = 256, MOST_SLOTS = 1 << 20 };

static size_t shared_slots;

static size_t share_of(size_t slots) { return slots > FREE_SLOTS ? slots : 0; }

void mpi_free_channels(struct comm *comm) {
    shared_slots -= share_of(comm->channel_mask + 1);
    if (comm->channel_mask)
        mpi_release(comm->channels);
}

static bool grow_channels(struct comm *comm) {
    size_t old_slots = comm->channel_mask + 1, slots = comm->channel_mask ? 2 * old_slots : FIRST_SLOTS;
    if (shared_slots - share_of(old_slots) + share_of(slots) > MOST_SLOTS)
        return false;
    struct comm grown = {.channels = mpi_allocate(slots, sizeof(struct channel)), .channel_mask = slots - 1};
    if (!grown.channels)
        return false;
    for (size_t i = 0; i < old_slots; i++)
        if (comm->channels[i].key)
            *channel_slot(&grown, comm->channels[i].key) = comm->channels[i];
    mpi_free_channels(comm);
    shared_slots += share_of(slots);
    comm->channels = grown.channels;
    comm->channel_mask = grown.channel_mask;
    return true;
}

struct channel *mpi_add_channel(struct comm *comm, uint64_t key) {
    static struct channel lost = {.sent = COUNT_LOST, .received = COUNT_LOST};
    bool has_room = 2 * comm->channels_used < comm->channel_mask;
    if (!has_room && !comm->is_full)
        comm->is_full = !grow_channels(comm);
    if (comm->is_full)
        return &lost;
    struct channel *slot = channel_slot(comm, key);
    slot->key = key;
    comm->channels_used++;
    return slot;
}

void mpi_uncount_send(struct comm *comm, int rank, int tag, uint64_t sequence) {
    uint64_t *sent = &channel_of(comm, rank, tag)->sent;
    bool was_last = sequence != 0 && *sent == sequence;
    *sent = was_last ? sequence - 1 : COUNT_LOST;
}

void mpi_lose_receive(struct comm *comm, int rank, int tag) {
    if (rank == NONE || tag == NONE)
        comm->receives_are_lost = true;
    else
        channel_of(comm, rank, tag)->received = COUNT_LOST;
}
