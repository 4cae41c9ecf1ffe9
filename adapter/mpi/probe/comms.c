/* The communicators that the process has. */
#include "comms.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

struct map mpi_comms = EMPTY_MAP;

struct comm *mpi_new_comm(uint64_t id, struct layout *layout) {
    static struct channel no_channels[1];
    struct comm *comm = layout ? mpi_allocate(1, sizeof *comm) : NULL;
    if (!comm) {
        if (layout && layout->users == 0)
            mpi_free_layout(layout);
        return NULL;
    }
    layout->users++;
    comm->users = 1;
    comm->id = id;
    comm->layout = layout;
    comm->channels = no_channels;
    return comm;
}

void mpi_free_comm(struct comm *comm) {
    if (--comm->layout->users == 0)
        mpi_free_layout(comm->layout);
    mpi_free_channels(comm);
    mpi_release(comm);
}

struct comm *mpi_bind_comm(mpi_word handle, struct comm *comm) {
    release_comm(map_take(&mpi_comms, handle)); /* which a callback freed unseen */
    if (!comm || map_add(&mpi_comms, handle, comm))
        return comm;
    release_comm(comm);
    return NULL;
}

static uint64_t private_id(void) {
    static uint64_t made;
    uint64_t process = hash_more(hash_more(mpi_world.job, (uint64_t)mpi_world.rank), (uint64_t)getpid());
    return id_of_hash(hash_more(hash_more_text(process, "unseen"), ++made));
}

struct comm *mpi_learn_comm(mpi_word handle) {
    int error = errno;
    struct comm *comm = find_comm(handle);
    if (!comm && handle != mpi.abi.comm_null) {
        mpi_find_world();
        struct layout *layout = mpi_ask_layout(handle);
        take_lock();
        comm = map_get(&mpi_comms, handle); /* the world, or one that another thread has learnt meanwhile */
        if (!comm)
            comm = mpi_bind_comm(handle, mpi_new_comm(private_id(), layout));
        else if (layout)
            mpi_free_layout(layout);
        drop_lock();
    }
    errno = error;
    return comm;
}

uint32_t mpi_define_comm(struct comm *comm) {
    enum { LONGEST_NUMBERS = 4 * sizeof "18446744073709551615" };
    char *text = mpi_allocate(LONGEST_NUMBERS + strlen(comm->layout->lists), 1);
    if (!text)
        return 0;
    int length = sprintf(text, "%" PRIu64 " %d %d %" PRIu64 "%s", comm->id, mpi_world.rank, mpi_world.size, mpi_world.job, comm->layout->lists);
    uint32_t id = weft_string(text, (size_t)length);
    mpi_release(text);
    atomic_store_explicit(&comm->text, (uint64_t)mpi.forks << 32 | id, memory_order_release);
    return id;
}
