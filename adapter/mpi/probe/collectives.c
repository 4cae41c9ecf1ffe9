/* Collectives, and the bytes that a rank gives to each and gets from it. Those count the rank's own
 * block, and are the same with MPI_IN_PLACE. Only arguments that are significant on this rank are read. */
#include "requests.h"

/* The positions of a buffer's count and type. Either may be an array, with an element for each peer. */
struct buffer_args {
    uint8_t count, type;
    bool has_counts, has_types;
};

static const struct {
    struct buffer_args send, receive;
} buffers_of[] = {
    [BCAST] = {{1, 2, false, false}, {1, 2, false, false}},
    [REDUCE] = {{2, 3, false, false}, {2, 3, false, false}},
    [ALLREDUCE] = {{2, 3, false, false}, {2, 3, false, false}},
    [EXSCAN] = {{2, 3, false, false}, {2, 3, false, false}},
    [REDUCE_SCATTER] = {{2, 3, true, false}, {2, 3, true, false}},
    [REDUCE_SCATTER_BLOCK] = {{2, 3, false, false}, {2, 3, false, false}},
    [GATHER] = {{1, 2, false, false}, {4, 5, false, false}},
    [GATHERV] = {{1, 2, false, false}, {4, 6, true, false}},
    [SCATTER] = {{1, 2, false, false}, {4, 5, false, false}},
    [SCATTERV] = {{1, 3, true, false}, {5, 6, false, false}},
    [ALLGATHER] = {{1, 2, false, false}, {4, 5, false, false}},
    [ALLGATHERV] = {{1, 2, false, false}, {4, 6, true, false}},
    [ALLTOALL] = {{1, 2, false, false}, {4, 5, false, false}},
    [ALLTOALLV] = {{1, 3, true, false}, {5, 7, true, false}},
    [ALLTOALLW] = {{1, 3, true, true}, {5, 7, true, true}},
};

struct measuring {
    const struct mpi_call *call;
    const struct layout *layout;
    struct buffer_args send, receive;
    bool is_valid;
};

WEFT_INLINE uint64_t measure(struct measuring *m, int64_t count, mpi_word type) {
    uint64_t bytes;
    if (!bytes_of(count, type, &bytes))
        m->is_valid = false;
    return bytes;
}

/* Returns the bytes of a buffer that has one count. */
WEFT_INLINE uint64_t one_block(struct measuring *m, struct buffer_args at) {
    return measure(m, count_arg(m->call, at.count), handle_arg(m->call, at.type));
}

static int64_t count_for(const struct mpi_call *call, struct buffer_args at, int peer) {
    const void *counts = pointer_arg(call, at.count);
    if (!at.has_counts)
        return count_arg(call, at.count);
    return entry_of(call)->form & LARGE ? ((const int64_t *)counts)[peer] : ((const int *)counts)[peer];
}

/* Returns the bytes of a buffer's blocks from first to before end. If there are neighbours, those for NOBODY are left out. */
static uint64_t blocks(struct measuring *m, struct buffer_args at, int first, int end, const int *neighbours) {
    const struct mpi_call *call = m->call;
    bool lacks_array = (at.has_counts && !call->args[at.count]) || (at.has_types && !call->args[at.type]);
    if (first < end && lacks_array) {
        m->is_valid = false;
        return 0;
    }
    if (!at.has_counts && !neighbours)
        return one_block(m, at) * (uint64_t)(end - first);
    uint64_t bytes = 0;
    int64_t elements = 0;
    for (int i = first; i < end; i++) {
        int64_t count = neighbours && neighbours[i] == NOBODY ? 0 : count_for(call, at, i);
        if (count < 0)
            m->is_valid = false;
        else if (at.has_types && count > 0)
            bytes += measure(m, count, mpi_handle_at(&mpi.abi, pointer_arg(call, at.type), (size_t)i));
        else
            elements += count;
    }
    return at.has_types ? bytes : measure(m, elements, handle_arg(call, at.type));
}

static uint64_t all_blocks(struct measuring *m, struct buffer_args at) { return blocks(m, at, 0, m->layout->peers.count, NULL); }
static uint64_t own_block(struct measuring *m, struct buffer_args at) { return blocks(m, at, m->layout->rank, m->layout->rank + 1, NULL); }

static bool is_in_place(const struct measuring *m, size_t buffer) { return m->call->args[buffer] == mpi.abi.in_place; }

static void measure_neighbours(struct measuring *m, int operation, struct share *share) {
    struct ranks sources = m->layout->sources, destinations = m->layout->destinations;
    m->is_valid = sources.at != NULL; /* or else it has no topology */
    if (!m->is_valid)
        return;
    share->received = blocks(m, m->receive, 0, sources.count, sources.at);
    share->sent = blocks(m, m->send, 0, destinations.count, destinations.at);
    bool sends_one_block = operation == ALLGATHER || operation == ALLGATHERV;
    if (sends_one_block && share->sent > 0)
        share->sent = one_block(m, m->send);
}

/* On an intercommunicator the root has no block of its own, and the rest of its group has no part. */
static void measure_rooted(struct measuring *m, const struct comm *comm, int operation, struct share *share) {
    const struct layout *layout = m->layout;
    int root = int_arg(m->call, mpi_collective_comm_arg(m->call) - 1);
    bool is_root = root == (layout->is_inter ? mpi.abi.root : layout->rank);
    bool has_block = is_peer(comm, root);
    m->is_valid = is_root || has_block || (layout->is_inter && root == mpi.abi.proc_null);
    if (is_root)
        share->root = mpi_world.rank;
    else if (has_block)
        share->root = world_rank(comm, root);

    if (operation == BCAST && is_root) {
        share->sent = one_block(m, m->send);
    } else if (operation == BCAST || operation == SCATTER || operation == SCATTERV) {
        bool keeps_block = is_root && is_in_place(m, m->receive.count - 1u);
        if (is_root)
            share->sent = all_blocks(m, m->send);
        if (has_block)
            share->received = keeps_block ? own_block(m, m->send) : one_block(m, m->receive);
    } else {
        bool keeps_block = is_root && is_in_place(m, 0);
        if (is_root)
            share->received = operation == REDUCE ? one_block(m, m->receive) : all_blocks(m, m->receive);
        if (has_block)
            share->sent = keeps_block ? own_block(m, m->receive) : one_block(m, m->send);
    }
}

bool mpi_measure_share(const struct mpi_call *call, const struct comm *comm, struct share *share) {
    int detail = entry_of(call)->detail, operation = detail & ~NEIGHBOURS;
    struct measuring m = {call, comm->layout, buffers_of[operation].send, buffers_of[operation].receive, true};
    *share = (struct share){.root = NONE};
    switch (detail) {
    case BARRIER:
        break;
    case ALLREDUCE:
    case EXSCAN:
        share->sent = one_block(&m, m.send);
        share->received = operation == EXSCAN && m.layout->rank == 0 ? 0 : share->sent;
        break;
    case REDUCE_SCATTER:
    case REDUCE_SCATTER_BLOCK:
        share->sent = blocks(&m, m.send, 0, m.layout->size, NULL);
        share->received = own_block(&m, m.receive);
        break;
    case ALLGATHER:
    case ALLGATHERV:
        share->sent = is_in_place(&m, 0) ? own_block(&m, m.receive) : one_block(&m, m.send);
        share->received = all_blocks(&m, m.receive);
        break;
    case ALLTOALL:
    case ALLTOALLV:
    case ALLTOALLW:
        share->received = all_blocks(&m, m.receive);
        share->sent = is_in_place(&m, 0) ? share->received : all_blocks(&m, m.send);
        break;
    default:
        if (detail & NEIGHBOURS)
            measure_neighbours(&m, operation, share);
        else
            measure_rooted(&m, comm, operation, share);
    }
    return m.is_valid;
}

size_t mpi_collective_comm_arg(const struct mpi_call *call) {
    unsigned form = entry_of(call)->form;
    return last_arg(call) - (form & PERSISTS ? 2 : form & STARTS ? 1 : 0);
}

uint64_t mpi_count_collective(struct comm *comm) {
    take_lock();
    uint64_t sequence = ++comm->collectives;
    drop_lock();
    return sequence;
}

void mpi_start_collective(const struct mpi_call *call, struct comm *comm, struct share *share) {
    take_lock();
    share->sequence = ++comm->collectives;
    share->request = entry_of(call)->form & STARTS ? new_request_id() : 0;
    drop_lock();
}

void mpi_finish_collective(const struct mpi_call *call, int result, struct comm *comm, const struct share *share, bool is_recorded) {
    if (share->request && result == 0) {
        take_lock();
        struct request *r = mpi_new_request(comm, entry_of(call)->class == CLASS_LOCAL_COMMUNICATOR ? GROUP_SETUP : GROUP_COLLECTIVES);
        if (r) {
            r->share = *share;
            r->is_recorded = is_recorded;
            mpi_keep_request(r, pointer_arg(call, last_arg(call)));
        }
        drop_lock();
    } else if (share->request && is_recorded) {
        mpi_write_cancelled(share->request);
    }
    if (is_recorded)
        mpi_write_leave(result);
}

static RARE int trace_doubtful_collective(struct mpi_call *call, struct comm *comm, bool is_recorded) {
    if (is_recorded)
        write_bare_begin(call, comm);
    int result = forward(call);
    comm = result == 0 ? mpi_learn_comm(handle_arg(call, mpi_collective_comm_arg(call))) : NULL;
    struct share share = {0};
    if (comm && !comm->layout->is_foreign && mpi_measure_share(call, comm, &share)) {
        mpi_start_collective(call, comm, &share);
        if (is_recorded)
            mpi_write_collective(NULL, comm, MPI_ENTRY_COUNT, &share);
    } else {
        mpi_keep_bare_request(call, result, GROUP_COLLECTIVES);
    }
    mpi_finish_collective(call, result, comm, &share, is_recorded);
    return result;
}

int trace_collective(struct mpi_call *call) {
    bool is_recorded = is_wanted(GROUP_COLLECTIVES);
    struct comm *comm = find_comm(handle_arg(call, mpi_collective_comm_arg(call)));
    struct share share;
    if (!WEFT_LIKELY(comm && !comm->layout->is_foreign && mpi_measure_share(call, comm, &share)))
        return trace_doubtful_collective(call, comm, is_recorded);
    mpi_start_collective(call, comm, &share);
    if (is_recorded)
        mpi_write_collective(call, comm, MPI_ENTRY_COUNT, &share);
    int result = forward(call);
    mpi_finish_collective(call, result, comm, &share, is_recorded);
    return result;
}
