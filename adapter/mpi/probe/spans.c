/* Calls that are timed, and carry no message: one-sided calls, files, and a few others. */
#include "polls.h"
#include "requests.h"

/* The communicators of windows, by handle. */
static struct map windows = EMPTY_MAP;

static unsigned group_of(const struct mpi_call *call) {
    switch (entry_of(call)->class) {
    case CLASS_FINALIZE:
        return GROUP_SETUP;
    case CLASS_ONE_SIDED:
        return GROUP_ONE_SIDED;
    case CLASS_IO:
        return GROUP_IO;
    default:
        return GROUP_P2P;
    }
}

static int trace_span(struct mpi_call *call, struct comm *comm, size_t count, const uint64_t *details) {
    unsigned group = group_of(call);
    bool is_recorded = is_wanted(group) || call->entry == MPI_ENTRY_Abort;
    if (is_recorded)
        mpi_write_enter(call, entry_of(call)->class, comm, count, details);
    int result = forward(call);
    mpi_keep_bare_request(call, result, group);
    bool has_moved_nothing = result != 0 && count > 0;
    if (is_recorded && has_moved_nothing)
        weft_emit(MPI_RECORD_LEAVE, NULL, WEFT_ARGS((uint64_t)result, 0));
    else if (is_recorded)
        mpi_write_leave(result);
    return result;
}

int trace_plain(struct mpi_call *call) {
    return trace_span(call, entry_of(call)->detail == ON_COMM ? find_comm(handle_arg(call, 0)) : NULL, 0, NULL);
}

/* A poll whose last parameter is its flag. */
int trace_flag(struct mpi_call *call) {
    if (!is_wanted(group_of(call)))
        return forward(call);
    struct poller *run = join_run(call);
    if (!run)
        write_bare_begin(call, NULL);
    int result = forward(call);
    if (result == 0 && (entry_of(call)->detail == FLAGLESS || !pointed_int(call, last_arg(call), false))) {
        fail_poll(call, run);
        return result;
    }
    if (run)
        mpi_win_run(run);
    mpi_write_leave(result);
    return result;
}

/* The detail is the position of the communicator. */
int trace_window_create(struct mpi_call *call) {
    mpi_word comm_handle = handle_arg(call, entry_of(call)->detail);
    int result = trace_span(call, find_comm(comm_handle), 0, NULL);
    if (result != 0)
        return result;
    struct comm *comm = mpi_learn_comm(comm_handle);
    mpi_word window = pointed_handle(call, last_arg(call));
    take_lock();
    release_comm(map_take(&windows, window)); /* which a callback freed unseen */
    if (comm && map_add(&windows, window, comm))
        hold_comm(comm);
    drop_lock();
    return result;
}

int trace_window_free(struct mpi_call *call) {
    mpi_word window = pointed_handle(call, 0);
    take_lock();
    struct comm *comm = map_take(&windows, window);
    drop_lock();
    int result = trace_span(call, comm, 0, NULL);
    take_lock();
    bool is_kept = comm && result != 0 && map_add(&windows, window, comm);
    if (!is_kept)
        release_comm(comm);
    drop_lock();
    return result;
}

/* The positions of an access's arguments. Its count is 1 if that is at 0. Its bytes are those that it covers at the target. */
static const struct {
    uint8_t target, count, type;
} accesses[] = {
    [TRANSFER] = {3, 5, 6}, [EXCHANGE] = {6, 8, 9}, [FETCH] = {3, 0, 2}, [SWAP] = {4, 0, 3}, [LOCK] = {1, 0, 0}, [FLUSH] = {0, 0, 0},
};

int trace_window(struct mpi_call *call) {
    int access = entry_of(call)->detail;
    take_lock();
    struct comm *comm = map_get(&windows, handle_arg(call, last_arg(call) - (entry_of(call)->form & STARTS ? 1 : 0)));
    drop_lock();
    if (access == EPOCH)
        return trace_span(call, comm, 0, NULL);
    int target = int_arg(call, accesses[access].target);
    uint64_t bytes = 0;
    if (accesses[access].type && target != mpi.abi.proc_null)
        bytes_of(accesses[access].count ? count_arg(call, accesses[access].count) : 1, handle_arg(call, accesses[access].type), &bytes);
    int peer = comm && is_peer(comm, target) ? world_rank(comm, target) : NONE;
    return trace_span(call, comm, WEFT_ARGS(bytes, (uint64_t)peer));
}

/* The detail is the position of the count, which the type follows, and then perhaps a status or a request. */
int trace_file(struct mpi_call *call) {
    size_t count_at = entry_of(call)->detail, status_at = count_at + 2;
    bool has_status = last_arg(call) == status_at && !(entry_of(call)->form & STARTS);
    uint64_t bytes;
    bytes_of(count_arg(call, count_at), handle_arg(call, count_at + 1), &bytes);
    if (!has_status || !is_wanted(GROUP_IO))
        return trace_span(call, NULL, 1, &bytes);

    struct status spare;
    const void *status = ensure_status(call, status_at, &spare);
    write_bare_begin(call, NULL);
    int result = forward(call);
    uint64_t moved = result == 0 && status && bytes > 0 ? mpi_status_bytes(&mpi.abi, status) : 0;
    weft_emit(MPI_RECORD_LEAVE, NULL, WEFT_ARGS((uint64_t)result, moved < bytes ? moved : bytes));
    return result;
}
