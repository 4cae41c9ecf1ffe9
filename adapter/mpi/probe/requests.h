/* The requests that the program holds.
 *
 * Invariants, beside those of tracer.h:
 *
 *  1. Requests with one handle are twins, in a ring whose oldest is in the map. Libraries give one handle
 *     to all that are complete from the start, and may give a handle out again before its last wait has returned.
 *  2. A call claims the requests that it is given before MPI overwrites their handles. No other thread
 *     removes one that is claimed, so its owner reads it without the lock.
 *  3. A claim that the same thread made in an earlier call is void: an error handler jumped out of that call.
 */
#ifndef WEFT_MPI_REQUESTS_H
#define WEFT_MPI_REQUESTS_H

#include "write.h"

#pragma GCC visibility push(hidden)

struct request {
    mpi_word handle;
    const void *home; /* where the program was given the handle */
    struct request *older, *newer;
    uint64_t claim; /* the number of the call that has it, or 0 */
    const void *claimer;
    uint64_t told; /* the last streak of polls that has said that it is awaited */

    struct comm *comm; /* NULL if it carries nothing that is recorded */
    /* Each part is active while it has a request. A part that it lacks has the rank NOBODY. */
    struct message send, receive;
    struct share share;
    struct request *next_posted, **posted_link;

    enum mpi_entry maker; /* of a persistent collective, or MPI_ENTRY_COUNT */
    uint8_t group;
    bool persists;
    bool is_recorded; /* when it was started */
    atomic_bool is_cancelling;
};

extern struct mpi_requests {
    struct map by_handle;
    struct request *spare; /* linked by newer */
    uint64_t last_id, last_claim;
} mpi_requests;

WEFT_INLINE bool is_sending(const struct request *r) { return r->send.request != 0; }
WEFT_INLINE bool is_receiving(const struct request *r) { return r->receive.request != 0; }
WEFT_INLINE bool is_collecting(const struct request *r) { return r->share.request != 0; }
WEFT_INLINE bool is_active(const struct request *r) { return r->send.request | r->receive.request | r->share.request; }

/* The functions from here to mpi_forget_request need the lock. */

WEFT_INLINE uint64_t new_request_id(void) { return ++mpi_requests.last_id; }

/* Returns a request that has no parts, and holds comm, which may be NULL. It returns NULL if there is no memory. */
struct request *mpi_new_request(struct comm *comm, unsigned group);
void mpi_free_request(struct request *r);

/* Enters an active receive in its communicator's list, or takes it out. */
WEFT_INLINE void post_receive(struct request *r) {
    r->posted_link = &r->comm->posted;
    r->next_posted = r->comm->posted;
    if (r->next_posted)
        r->next_posted->posted_link = &r->next_posted;
    r->comm->posted = r;
}

WEFT_INLINE void unpost_receive(struct request *r) {
    *r->posted_link = r->next_posted;
    if (r->next_posted)
        r->next_posted->posted_link = r->posted_link;
    r->receive.request = 0;
}

/* Files a request under the handle that the program has been given at home. */
void mpi_keep_request(struct request *r, const void *home);

/* Returns the request that a handle at home stands for, or NULL. claim numbers the call. */
struct request *mpi_claim_request(mpi_word handle, const void *home, uint64_t claim);

/* These remove one that has been filed, and the second frees it. */
void mpi_unfile_request(struct request *r);
void mpi_forget_request(struct request *r);

/* Files a request that carries nothing, if the call has made one. A wait for it is then not taken for one for its twin. */
void mpi_keep_bare_request(const struct mpi_call *call, int result, unsigned group);

/* collectives.c */

/* Returns the sequence of one more collective. */
uint64_t mpi_count_collective(struct comm *comm);

/* Gives this rank's part in a call, and returns false if MPI should refuse the call. */
bool mpi_measure_share(const struct mpi_call *call, const struct comm *comm, struct share *share);

/* Returns the position of a collective's communicator. */
size_t mpi_collective_comm_arg(const struct mpi_call *call);

/* Counts a collective that is about to start, and gives it a request if the call does. */
void mpi_start_collective(const struct mpi_call *call, struct comm *comm, struct share *share);

/* Files its request, if it has one, and ends the call. */
void mpi_finish_collective(const struct mpi_call *call, int result, struct comm *comm, const struct share *share, bool is_recorded);

/* messages.c */

/* These read the envelope of a send or a receive, and return false if MPI should refuse it. */
WEFT_INLINE bool read_send(const struct mpi_call *call, size_t rank_at, const struct comm *comm, struct message *m) {
    *m = (struct message){.rank = int_arg(call, rank_at), .tag = int_arg(call, rank_at + 1)};
    if (WEFT_UNLIKELY(m->rank == mpi.abi.proc_null)) {
        m->rank = NOBODY;
        return true;
    }
    bool has_size = bytes_of(count_arg(call, 1), handle_arg(call, 2), &m->bytes);
    return has_size && is_peer(comm, m->rank) && (unsigned)m->tag <= (unsigned)mpi.highest_tag;
}

WEFT_INLINE bool read_receive(const struct mpi_call *call, size_t rank_at, const struct comm *comm, struct message *m) {
    int rank = int_arg(call, rank_at), tag = int_arg(call, rank_at + 1);
    *m = (struct message){.rank = rank, .tag = tag == mpi.abi.any_tag ? NONE : tag};
    if (rank == mpi.abi.any_source)
        m->rank = NONE;
    else if (rank == mpi.abi.proc_null)
        m->rank = NOBODY;
    else if (!is_peer(comm, rank))
        return false;
    return tag >= 0 || tag == mpi.abi.any_tag;
}

/* Reads what a receive or a probe has got. It returns false if the status names no message of the communicator's. */
WEFT_INLINE bool read_status(const void *status, const struct comm *comm, struct message *m) {
    if (!status)
        return false;
    m->rank = mpi_status_field(status, mpi.abi.source_offset);
    m->tag = mpi_status_field(status, mpi.abi.tag_offset);
    m->bytes = mpi_status_bytes(&mpi.abi, status);
    return is_peer(comm, m->rank) && m->tag >= 0;
}

/* Counts and records what a blocking receive has got, and ends its call. */
void mpi_finish_receive(int result, struct comm *comm, const struct message *asked, const void *status, bool is_recorded);

/* Takes back a send that came to nothing. */
RARE void mpi_withdraw_send(struct comm *comm, struct message m, bool is_recorded);

#pragma GCC visibility pop
#endif
