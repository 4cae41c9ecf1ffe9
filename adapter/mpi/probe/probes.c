/* Probes, and the receives of the messages that they take out of the queue. */
#include "polls.h"
#include "requests.h"

/* The messages that probes have taken, by handle. Each is a receive that has been posted. */
static struct map taken = EMPTY_MAP;

static bool may_match(const struct message *asked, const struct message *found) {
    return (asked->rank == NONE || asked->rank == found->rank) && (asked->tag == NONE || asked->tag == found->tag);
}

/* Returns the sequence of a message that is in the queue, or 0. Every pending receive that it matches must have
 * taken an earlier message, though one with a wildcard perhaps that of another channel. Needs the lock. */
static uint64_t foretell_sequence(struct comm *comm, const struct message *found) {
    uint64_t received = channel_of(comm, found->rank, found->tag)->received;
    if (received == COUNT_LOST || comm->receives_are_lost || are_counts_lost())
        return 0;
    for (const struct request *r = comm->posted; r; r = r->next_posted) {
        if (!may_match(&r->receive, found))
            continue;
        if (r->receive.rank == NONE || r->receive.tag == NONE)
            return 0;
        received++;
    }
    return received + 1;
}

/* Needs the lock. */
static void keep_taken(mpi_word handle, struct comm *comm, struct message *found, bool is_recorded) {
    struct request *stale = map_take(&taken, handle), *r = mpi_new_request(comm, GROUP_P2P);
    if (stale)
        mpi_free_request(stale);
    if (!r)
        return;
    found->request = new_request_id();
    r->receive = *found;
    r->is_recorded = is_recorded;
    post_receive(r);
    if (!map_add(&taken, handle, r))
        mpi_free_request(r);
}

/* Ends a probe that has not come back empty-handed. */
static void finish_probe(const struct mpi_call *call, int result, bool is_recorded) {
    struct comm *comm = result == 0 ? mpi_learn_comm(handle_arg(call, 2)) : NULL;
    struct message found = {0};
    bool can_tell = comm && !comm->layout->is_foreign;
    if (!can_tell || !read_status(pointer_arg(call, last_arg(call)), comm, &found)) {
        if (is_recorded)
            mpi_write_leave(result);
        return;
    }
    take_lock();
    found.sequence = foretell_sequence(comm, &found);
    if (entry_of(call)->detail == TAKES)
        keep_taken(pointed_handle(call, last_arg(call) - 1), comm, &found, is_recorded);
    drop_lock();
    if (is_recorded)
        mpi_write_message(MPI_RECORD_FOUND, true, comm, &found);
}

/* Records what a probe asks for. */
static void write_probe(const struct mpi_call *begins, const struct mpi_call *call) {
    struct comm *comm = find_comm(handle_arg(call, 2));
    struct message asked;
    bool is_understood = comm && !comm->layout->is_foreign && read_receive(call, 0, comm, &asked);
    if (is_understood && asked.rank != NOBODY)
        mpi_write_post(begins, comm, &asked);
    else if (begins)
        write_bare_begin(begins, comm);
}

/* A streak remembers a probe by a hash of what it asks for. */
WEFT_INLINE uint64_t question_of(const struct mpi_call *call) {
    return handle_arg(call, 2) * 0x9e3779b97f4a7c15 + ((uint64_t)(uint32_t)call->args[0] << 32 | (uint32_t)call->args[1]);
}

int trace_probe(struct mpi_call *call) {
    enum { FLAG = 3 };
    bool is_recorded = is_wanted(GROUP_P2P), polls = entry_of(call)->form & POLLS;
    struct status spare;
    ensure_status(call, last_arg(call), &spare);
    struct poller *run = is_recorded && polls ? join_run(call) : NULL;
    if (is_recorded && !run)
        write_probe(call, call);

    int result = forward(call);

    bool has_failed = polls && result == 0 && !pointed_int(call, FLAG, false);
    if (has_failed && run && is_untold_question(run, question_of(call)) && mpi_open_draft(run))
        write_probe(NULL, call);
    if (has_failed && is_recorded)
        fail_poll(call, run);
    if (has_failed)
        return result;
    if (run)
        mpi_win_run(run);
    finish_probe(call, result, is_recorded);
    return result;
}

int trace_matched_receive(struct mpi_call *call) {
    enum { MESSAGE = 3, OUTCOME = 4 };
    bool is_recorded = is_wanted(GROUP_P2P), has_request = entry_of(call)->form & STARTS;
    mpi_word handle = pointed_handle(call, MESSAGE);
    take_lock();
    struct request *r = map_take(&taken, handle);
    drop_lock();
    struct status spare;
    if (!has_request)
        ensure_status(call, OUTCOME, &spare);
    if (is_recorded && r)
        mpi_write_post(call, r->comm, &(struct message){.rank = r->receive.rank, .tag = r->receive.tag});
    else if (is_recorded)
        write_bare_begin(call, NULL);

    int result = forward(call);

    bool has_received = r && !has_request && (result == 0 || mpi_is_truncation(result));
    if (has_received)
        mpi_finish_receive(result, r->comm, &r->receive, pointer_arg(call, OUTCOME), is_recorded);
    else if (is_recorded)
        mpi_write_leave(result);
    if (!r) {
        mpi_keep_bare_request(call, result, GROUP_P2P);
        return result;
    }
    take_lock();
    if (has_received) {
        unpost_receive(r);
        mpi_free_request(r);
    } else if (result == 0) {
        mpi_keep_request(r, pointer_arg(call, OUTCOME));
    } else if (!map_add(&taken, handle, r)) {
        mpi_free_request(r);
    }
    drop_lock();
    return result;
}
