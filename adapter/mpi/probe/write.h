/* Writing the records that records.go lists. */
#ifndef WEFT_MPI_WRITE_H
#define WEFT_MPI_WRITE_H

#include "comms.h"

#pragma GCC visibility push(hidden)

/* A send or a receive. Its rank is one of its communicator, or NONE, or NOBODY. */
struct message {
    int rank, tag;
    uint64_t bytes, sequence, request;
};

/* A rank's part in a collective. Its root is a rank of the world, or NONE. */
struct share {
    int root;
    uint64_t sent, received, sequence, request;
};

/* How many requests one record lists. */
enum { MOST_LISTED = 64 };

RARE uint32_t mpi_define_name(enum mpi_entry entry);

/* These return an ID, or 0. Call them between weft_enter and weft_leave. */
WEFT_INLINE uint32_t name_id(enum mpi_entry entry) {
    uint32_t id = atomic_load_explicit(&mpi.names[entry], memory_order_acquire);
    return WEFT_LIKELY(id) ? id : mpi_define_name(entry);
}

WEFT_INLINE uint32_t comm_id(struct comm *comm) {
    uint64_t text = atomic_load_explicit(&comm->text, memory_order_acquire);
    return WEFT_LIKELY((uint32_t)text && text >> 32 == mpi.forks) ? (uint32_t)text : mpi_define_comm(comm);
}

/* A record that takes `begins` is the begin of that call. If it is NULL, the record tells of the call that is open. */

/* comm may be NULL. The details are those of an access. */
void mpi_write_enter(const struct mpi_call *begins, enum call_class class, struct comm *comm, size_t count, const uint64_t *details);
void mpi_write_send(const struct mpi_call *begins, struct comm *comm, const struct message *message);
void mpi_write_post(const struct mpi_call *begins, struct comm *comm, const struct message *message);
void mpi_write_await(const struct mpi_call *begins, size_t count, const uint64_t *requests);

/* maker is the function that made a persistent request, or MPI_ENTRY_COUNT. */
void mpi_write_collective(const struct mpi_call *begins, struct comm *comm, enum mpi_entry maker, const struct share *share);

/* Writes a received, a found or a withdrawn. */
void mpi_write_message(unsigned kind, bool is_last, struct comm *comm, const struct message *message);

void mpi_write_completed(bool is_last, size_t count, const uint64_t *requests);
RARE void mpi_write_cancelled(uint64_t request);

void mpi_write_leave(int error);
RARE void mpi_write_control(const struct mpi_call *call, bool is_paused);

static inline void write_bare_begin(const struct mpi_call *call, struct comm *comm) {
    mpi_write_enter(call, entry_of(call)->class, comm, 0, NULL);
}

#pragma GCC visibility pop
#endif
