/* Sends and receives, blocking or not, and both at once. */
#include "requests.h"

/* A call that sends, receives, or does both. A side that it lacks has the rank NOBODY. */
struct exchange {
    struct comm *comm;
    struct message send, receive;
    const void *output; /* where the call leaves its request or its status. A blocking send has neither */
    bool is_recorded;
};

/* Where a call has its arguments. A rank is followed by its tag, and is at 0 if there is none. A count is followed by its type. */
struct exchange_args {
    size_t destination, source, receive_count, comm;
};

WEFT_INLINE bool sends(const struct exchange *x) { return x->send.rank != NOBODY; }
WEFT_INLINE bool receives(const struct exchange *x) { return x->receive.rank != NOBODY; }

WEFT_INLINE bool is_buffer(const struct mpi_call *call, size_t count_at) {
    return is_well_formed(count_arg(call, count_at), handle_arg(call, count_at + 1));
}

/* Returns false if the call is doubtful. */
WEFT_INLINE bool read_exchange(const struct mpi_call *call, struct exchange_args at, struct exchange *x) {
    x->send.rank = x->receive.rank = NOBODY;
    x->output = pointer_arg(call, at.comm + 1);
    if (!x->comm || x->comm->layout->is_foreign)
        return false;
    bool can_send = !at.destination || read_send(call, at.destination, x->comm, &x->send);
    bool can_receive = !at.source || (read_receive(call, at.source, x->comm, &x->receive) && is_buffer(call, at.receive_count));
    return can_send && can_receive;
}

/* Counts and records what the call starts. It holds the communicator, which another thread may free meanwhile. */
WEFT_INLINE void start_exchange(const struct mpi_call *begins, bool has_request, struct exchange *x) {
    take_lock();
    hold_comm(x->comm);
    if (sends(x)) {
        x->send.sequence = count_send(x->comm, x->send.rank, x->send.tag);
        x->send.request = has_request ? new_request_id() : 0;
    }
    if (receives(x))
        x->receive.request = has_request ? new_request_id() : 0;
    drop_lock();
    if (!x->is_recorded)
        return;
    if (sends(x))
        mpi_write_send(begins, x->comm, &x->send);
    if (receives(x))
        mpi_write_post(sends(x) ? NULL : begins, x->comm, &x->receive);
    if (begins && !sends(x) && !receives(x))
        write_bare_begin(begins, x->comm);
}

void mpi_withdraw_send(struct comm *comm, struct message m, bool is_recorded) {
    take_lock();
    mpi_uncount_send(comm, m.rank, m.tag, m.sequence);
    drop_lock();
    if (is_recorded)
        mpi_write_message(MPI_RECORD_WITHDRAWN, false, comm, &m);
}

void mpi_finish_receive(int result, struct comm *comm, const struct message *asked, const void *status, bool is_recorded) {
    struct message got = {.request = asked->request};
    bool took_message = WEFT_LIKELY(result == 0) || mpi_is_truncation(result);
    bool is_known = took_message && read_status(status, comm, &got);
    take_lock();
    if (is_known)
        got.sequence = count_receive(comm, got.rank, got.tag);
    else if (took_message)
        mpi_lose_receive(comm, asked->rank, asked->tag);
    drop_lock();
    if (!is_recorded)
        return;
    if (is_known)
        mpi_write_message(MPI_RECORD_RECEIVED, result == 0, comm, &got);
    else if (asked->request)
        mpi_write_cancelled(asked->request);
    if (!is_known || result != 0)
        mpi_write_leave(result);
}

/* An assignment would store the fields apart and then load them together, which stalls. */
WEFT_INLINE void copy_message(struct message *to, const struct message *from) {
    to->rank = from->rank;
    to->tag = from->tag;
    to->bytes = from->bytes;
    to->sequence = from->sequence;
    to->request = from->request;
}

/* Needs the lock. */
WEFT_INLINE void keep_exchange(const struct exchange *x) {
    struct request *r = mpi_new_request(x->comm, GROUP_P2P);
    if (!r)
        return;
    r->is_recorded = x->is_recorded;
    if (sends(x))
        copy_message(&r->send, &x->send);
    if (receives(x)) {
        copy_message(&r->receive, &x->receive);
        post_receive(r);
    }
    mpi_keep_request(r, x->output);
}

WEFT_INLINE void finish_exchange(int result, bool has_request, struct exchange *x) {
    if (!WEFT_LIKELY(result == 0) && sends(x) && !mpi_is_truncation(result))
        mpi_withdraw_send(x->comm, x->send, x->is_recorded);
    bool has_received = receives(x) && (!has_request || result != 0);
    if (has_received)
        mpi_finish_receive(result, x->comm, &x->receive, x->output, x->is_recorded);
    take_lock();
    if (has_request && result == 0)
        keep_exchange(x);
    release_comm(x->comm);
    drop_lock();
    if (x->is_recorded && !has_received)
        mpi_write_leave(result);
}

static RARE int trace_doubtful_exchange(struct mpi_call *call, struct exchange_args at, bool is_recorded) {
    struct exchange x = {.comm = find_comm(handle_arg(call, at.comm)), .is_recorded = is_recorded};
    bool has_request = entry_of(call)->form & STARTS;
    if (is_recorded)
        write_bare_begin(call, x.comm);
    int result = forward(call);
    x.comm = result == 0 ? mpi_learn_comm(handle_arg(call, at.comm)) : NULL;
    if (read_exchange(call, at, &x)) {
        start_exchange(NULL, has_request, &x);
        finish_exchange(result, has_request, &x);
        return result;
    }
    mpi_keep_bare_request(call, result, GROUP_P2P);
    if (is_recorded)
        mpi_write_leave(result);
    return result;
}

WEFT_INLINE int trace_exchange(struct mpi_call *call, struct exchange_args at) {
    bool has_request = entry_of(call)->form & STARTS;
    struct status spare;
    if (at.source && !has_request)
        ensure_status(call, at.comm + 1, &spare);
    struct exchange x;
    x.comm = find_comm(handle_arg(call, at.comm));
    x.is_recorded = is_wanted(GROUP_P2P);
    if (!WEFT_LIKELY(read_exchange(call, at, &x)))
        return trace_doubtful_exchange(call, at, x.is_recorded);
    start_exchange(call, has_request, &x);
    int result = forward(call);
    finish_exchange(result, has_request, &x);
    return result;
}

int trace_send(struct mpi_call *call) { return trace_exchange(call, (struct exchange_args){.destination = 3, .comm = 5}); }

int trace_receive(struct mpi_call *call) { return trace_exchange(call, (struct exchange_args){.source = 3, .receive_count = 1, .comm = 5}); }

int trace_sendrecv(struct mpi_call *call) {
    enum { PARAMETERS_OF_REPLACE = 9 };
    size_t comm = last_arg(call) - 1, receive_count = entry_of(call)->parameters == PARAMETERS_OF_REPLACE ? 1 : 6;
    return trace_exchange(call, (struct exchange_args){.destination = 3, .source = comm - 2, .receive_count = receive_count, .comm = comm});
}
