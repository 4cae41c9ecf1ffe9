/* Making, starting, cancelling and freeing requests. */
#include "claims.h"

/* Makes a call that gives a persistent request, and returns its communicator if that has succeeded and can be recorded. */
static struct comm *make_persistent(struct mpi_call *call, size_t comm_at, unsigned group, int *result) {
    bool is_recorded = is_wanted(group);
    if (is_recorded)
        write_bare_begin(call, find_comm(handle_arg(call, comm_at)));
    *result = forward(call);
    if (is_recorded)
        mpi_write_leave(*result);
    struct comm *comm = *result == 0 ? mpi_learn_comm(handle_arg(call, comm_at)) : NULL;
    if (comm && !comm->layout->is_foreign)
        return comm;
    mpi_keep_bare_request(call, *result, group);
    return NULL;
}

/* Needs the lock. */
static void keep_persistent(const struct mpi_call *call, struct request *r) {
    r->persists = true;
    mpi_keep_request(r, pointer_arg(call, last_arg(call)));
}

static int trace_message_init(struct mpi_call *call, bool is_send) {
    enum { RANK = 3, COMM = 5 };
    int result;
    struct comm *comm = make_persistent(call, COMM, GROUP_P2P, &result);
    if (!comm)
        return result;
    struct message m;
    if (is_send)
        read_send(call, RANK, comm, &m);
    else
        read_receive(call, RANK, comm, &m);
    bool is_wildcard = !is_send && m.rank == NONE;
    if (!is_wildcard && !is_peer(comm, m.rank))
        m.rank = NOBODY;
    take_lock();
    struct request *r = mpi_new_request(comm, GROUP_P2P);
    if (r) {
        *(is_send ? &r->send : &r->receive) = m;
        keep_persistent(call, r);
    }
    drop_lock();
    return result;
}

int trace_send_init(struct mpi_call *call) { return trace_message_init(call, true); }
int trace_receive_init(struct mpi_call *call) { return trace_message_init(call, false); }

/* Ranks make their persistent collectives in the same order, but may start them in any. So each is counted
 * on a duplicate of its communicator that exists only in the trace. */
int trace_collective_init(struct mpi_call *call) {
    int result;
    struct comm *parent = make_persistent(call, mpi_collective_comm_arg(call), GROUP_COLLECTIVES, &result);
    if (!parent)
        return result;
    struct share share;
    mpi_measure_share(call, parent, &share);
    take_lock();
    uint64_t hash = hash_more(hash_more_text(parent->id, "persistent"), ++parent->persistent_collectives);
    struct comm *own = mpi_new_comm(id_of_hash(hash), parent->layout);
    struct request *r = mpi_new_request(own, GROUP_COLLECTIVES);
    release_comm(own);
    if (r) {
        r->share = share;
        r->maker = own ? call->entry : MPI_ENTRY_COUNT;
        keep_persistent(call, r);
    }
    drop_lock();
    return result;
}

/* Counts and records the start of a request. It returns whether it has written a record. */
static bool start_request(const struct mpi_call *begins, struct claim *claim, bool is_recorded) {
    struct request *r = claim->request;
    if (!r || !r->persists || is_active(r))
        return false;
    claim->is_done = true;
    take_lock();
    if (r->send.rank != NOBODY) {
        r->send.request = new_request_id();
        r->send.sequence = count_send(r->comm, r->send.rank, r->send.tag);
    } else if (r->receive.rank != NOBODY) {
        r->receive.request = new_request_id();
        post_receive(r);
    } else if (r->maker != MPI_ENTRY_COUNT) {
        r->share.request = new_request_id();
        r->share.sequence = ++r->comm->collectives;
    }
    drop_lock();
    r->told = 0;
    r->is_recorded = is_recorded && is_wanted(r->group);
    if (r->is_recorded && is_sending(r))
        mpi_write_send(begins, r->comm, &r->send);
    else if (r->is_recorded && is_receiving(r))
        mpi_write_post(begins, r->comm, &r->receive);
    else if (r->is_recorded && is_collecting(r))
        mpi_write_collective(begins, r->comm, r->maker, &r->share);
    return r->is_recorded && is_active(r);
}

/* MPI does not say which requests a failed MPI_Startall has started. So their channels can no longer be counted. */
static void undo_start(struct claim *claim, bool is_alone, int result) {
    struct request *r = claim->request;
    claim->error = result;
    if (!claim->is_done || !is_sending(r))
        return;
    if (is_alone) {
        mpi_withdraw_send(r->comm, r->send, r->is_recorded);
        r->send.request = 0;
        return;
    }
    take_lock();
    mpi_uncount_send(r->comm, r->send.rank, r->send.tag, 0);
    drop_lock();
}

/* Open MPI gives a persistent request a new handle if the old one's last message is still on its way. */
static void follow_handles(struct claims *c) {
    for (size_t i = 0; i < c->count; i++) {
        struct request *r = c->each[i].request;
        if (!r || r->handle == mpi_handle_at(&mpi.abi, c->handles, i))
            continue;
        take_lock();
        mpi_unfile_request(r);
        r->claim = 0;
        mpi_keep_request(r, (const char *)c->handles + i * mpi.abi.handle_size);
        drop_lock();
        c->each[i].request = NULL;
    }
}

int trace_start(struct mpi_call *call) {
    bool is_alone = entry_of(call)->detail == ONE;
    struct claims c;
    struct claim few[FEW_CLAIMS];
    claim_requests(&c, few, pointer_arg(call, last_arg(call)), is_alone ? 1 : int_arg(call, 0));
    bool is_recorded = is_call_wanted(&c);
    bool has_begun = is_alone && c.count == 1 && start_request(call, &c.each[0], is_recorded);
    if (is_recorded && !has_begun)
        write_bare_begin(call, NULL);
    for (size_t i = 0; !is_alone && i < c.count; i++)
        start_request(NULL, &c.each[i], is_recorded);

    int result = forward(call);

    if (result != 0) {
        for (size_t i = 0; i < c.count; i++)
            undo_start(&c.each[i], c.count == 1, result);
        mpi_settle(&c, result, is_recorded);
    } else if (is_recorded) {
        mpi_write_leave(result);
    }
    follow_handles(&c);
    release_claims(&c, false);
    return result;
}

/* Another thread may be waiting for the request, so it is not claimed. Twins are complete,
 * but for a receive that has got the handle of one whose wait is returning. */
int trace_cancel(struct mpi_call *call) {
    take_lock();
    struct request *r = map_get(&mpi_requests.by_handle, pointed_handle(call, 0));
    unsigned groups = GROUP_P2P | (r ? r->group : 0);
    struct request *newest = r ? r->older : NULL;
    if (newest && (newest == r || is_receiving(newest)))
        atomic_store(&newest->is_cancelling, is_active(newest));
    drop_lock();
    bool is_recorded = is_wanted(groups);
    if (is_recorded)
        write_bare_begin(call, NULL);
    int result = forward(call);
    if (is_recorded)
        mpi_write_leave(result);
    return result;
}

/* A request that is freed while it is active goes on unseen. Programs free those that they have cancelled, and to lose
 * count of a wildcard costs all later matches, so such a request is asked about first. No other is, since MPICH
 * would then raise an error of the request's that it otherwise keeps to itself. */
int trace_request_free(struct mpi_call *call) {
    enum { OUTCOME_UNKNOWN = -1 };
    struct claims c;
    struct claim few[FEW_CLAIMS];
    claim_requests(&c, few, pointer_arg(call, 0), 1);
    bool is_recorded = is_call_wanted(&c);
    if (is_recorded)
        write_bare_begin(call, NULL);
    struct request *r = c.count == 1 ? c.each[0].request : NULL;
    struct status status = {{0}};
    int is_complete = 0;
    if (r && atomic_load(&r->is_cancelling) && mpi.library.request_get_status(pointed_handle(call, 0), &is_complete, &status) != 0)
        is_complete = 0;

    int result = forward(call);

    if (r && result == 0) {
        c.each[0] = (struct claim){r, is_complete ? &status : NULL, is_complete ? 0 : OUTCOME_UNKNOWN, true};
        r->persists = false;
    }
    mpi_settle(&c, result, is_recorded);
    release_claims(&c, true);
    return result;
}
