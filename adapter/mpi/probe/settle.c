/* The end of a call that has completed requests. Its last record ends it, so each is held back until the next is known. */
#include "claims.h"

struct ending {
    bool is_recorded;
    struct comm *comm; /* of the receive that is held, or NULL */
    struct message received;
    size_t count;
    uint64_t *completed; /* has room for MOST_LISTED */
};

WEFT_INLINE void write_held_receive(struct ending *e, bool is_last) {
    if (e->comm)
        mpi_write_message(MPI_RECORD_RECEIVED, is_last, e->comm, &e->received);
    e->comm = NULL;
}

/* Takes a send or a collective. */
WEFT_INLINE void settle_part(struct ending *e, const struct claim *claim, uint64_t *request) {
    bool is_told = e->is_recorded && claim->request->is_recorded;
    if (is_told && claim->error != 0) {
        mpi_write_cancelled(*request);
    } else if (is_told) {
        if (e->count == MOST_LISTED) {
            mpi_write_completed(false, e->count, e->completed);
            e->count = 0;
        }
        e->completed[e->count++] = *request;
    }
    *request = 0;
}

/* MPICH leaves the status of an MPI_Isendrecv empty, or fills it with what an earlier request left there. */
static bool has_true_status(const struct request *r) { return r->send.rank == NOBODY || mpi.abi.family == MPI_FAMILY_OPEN_MPI; }

WEFT_INLINE bool read_received(const struct claim *claim, struct message *got) {
    const struct request *r = claim->request;
    if (claim->error != 0 && !mpi_is_truncation(claim->error))
        return false;
    if (WEFT_LIKELY(claim->status && has_true_status(r)))
        return read_status(claim->status, r->comm, got);
    got->bytes = (uint64_t)NONE;
    return got->rank != NONE && got->tag != NONE;
}

WEFT_INLINE void settle_receive(struct ending *e, const struct claim *claim, bool was_cancelled) {
    struct request *r = claim->request;
    struct message got = r->receive;
    bool is_known = !was_cancelled && read_received(claim, &got);
    take_lock();
    if (is_known)
        got.sequence = count_receive(r->comm, got.rank, got.tag);
    else if (!was_cancelled)
        mpi_lose_receive(r->comm, r->receive.rank, r->receive.tag);
    unpost_receive(r);
    drop_lock();
    if (!e->is_recorded || !is_wanted(GROUP_P2P))
        return;
    if (is_known) {
        write_held_receive(e, false);
        e->comm = r->comm;
        e->received = got;
    } else if (r->is_recorded) {
        mpi_write_cancelled(got.request);
    }
}

WEFT_INLINE bool take_cancellation(const struct claim *claim) {
    int flag = 0;
    if (WEFT_LIKELY(!atomic_load_explicit(&claim->request->is_cancelling, memory_order_relaxed)))
        return false;
    atomic_store(&claim->request->is_cancelling, false);
    return claim->status && claim->error == 0 && mpi.library.test_cancelled(claim->status, &flag) == 0 && flag;
}

WEFT_INLINE void settle_claim(struct ending *e, const struct claim *claim) {
    struct request *r = claim->request;
    bool was_cancelled = take_cancellation(claim);
    if (is_sending(r) && was_cancelled) {
        mpi_withdraw_send(r->comm, r->send, e->is_recorded && r->is_recorded);
        r->send.request = 0;
    }
    if (is_sending(r))
        settle_part(e, claim, &r->send.request);
    if (is_collecting(r))
        settle_part(e, claim, &r->share.request);
    if (is_receiving(r))
        settle_receive(e, claim, was_cancelled);
}

void mpi_settle(const struct claims *c, int result, bool is_recorded) {
    uint64_t completed[MOST_LISTED];
    struct ending e = {.is_recorded = is_recorded, .completed = completed};
    for (size_t i = 0; i < c->count; i++)
        if (c->each[i].is_done && c->each[i].request)
            settle_claim(&e, &c->each[i]);
    bool needs_leave = is_recorded && (result != 0 || (!e.comm && e.count == 0));
    write_held_receive(&e, !needs_leave && e.count == 0);
    if (e.count > 0)
        mpi_write_completed(!needs_leave, e.count, e.completed);
    if (needs_leave)
        mpi_write_leave(result);
}
