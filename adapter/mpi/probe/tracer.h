/* What the files of the MPI probe share. A tracer makes one of the program's calls, and records it.
 *
 * On MPICH, two wrong programs can tell that they are traced, since the probe must ask about their handles. One
 * that cancels and frees a receive whose message did not fit gets that error from MPI_Request_free. One that
 * uses a communicator after freeing it has its error handler run twice.
 *
 * Invariants:
 *
 *  1. The probe sends no message. It asks MPI only what is known locally, and only of handles that
 *     are known to be good, since an error would run the program's handler.
 *  2. Messages, collectives and communicators are counted whether or not they are recorded. So the
 *     numbers agree between ranks, whatever each has paused or left out.
 *  3. One lock guards the maps, the counts and the requests. It is taken only if threads may call MPI
 *     at once, and is never held across a call into MPI or a record.
 *  4. A call whose arguments are wrong is a bare span, whatever it returns: MPICH returns success once a handler
 *     of the program's has taken the error. A call on a communicator that is not known begins as a bare span,
 *     and its messages are counted and recorded once it has succeeded. Both are called doubtful.
 *     For the same reason, success does not show that a pointer for a result was not NULL, or has been written to.
 */
#ifndef WEFT_MPI_TRACER_H
#define WEFT_MPI_TRACER_H

#include "abi.h"
#include "records.h"
#include "weft_probe.h"

#include <pthread.h>
#include <stdlib.h>

#pragma GCC visibility push(hidden)

/* As in classes.go. */
enum call_class {
    CLASS_INIT,
    CLASS_FINALIZE,
    CLASS_SEND,
    CLASS_LOCAL_SEND,
    CLASS_RECEIVE,
    CLASS_LOCAL_RECEIVE,
    CLASS_SENDRECV,
    CLASS_LOCAL_SENDRECV,
    CLASS_PROBE,
    CLASS_WAIT,
    CLASS_TEST,
    CLASS_LOCAL_REQUEST,
    CLASS_COLLECTIVE,
    CLASS_LOCAL_COLLECTIVE,
    CLASS_COMMUNICATOR,
    CLASS_LOCAL_COMMUNICATOR,
    CLASS_ONE_SIDED,
    CLASS_IO,
};

/* The bits of an entry's form. */
enum {
    BLOCKS = 0,        /* it is over when it returns */
    STARTS = 1 << 0,   /* its last parameter gets an active request */
    PERSISTS = 1 << 1, /* its last parameter gets an inactive one */
    POLLS = 1 << 2,    /* it returns at once, with a flag or a count */
    KEEPS = 1 << 3,    /* it does not free the requests that it finds complete */
    LARGE = 1 << 4,    /* its counts have 64 bits */
};

/* The details of entries, for each tracer that has any. */
enum { ON_COMM = 1 };          /* plain: the first parameter is a communicator */
enum { FLAGLESS = 1 };         /* flag: it has none, and is called until memory changes */
enum { PEEKS, TAKES };         /* probe */
enum { ONE, ALL, ANY, SOME };  /* wait and start */
enum { TRANSFER, EXCHANGE, FETCH, SWAP, LOCK, FLUSH, EPOCH };                /* window */
enum { COPY, CHILD, BRIDGE, CONNECTION, SPAWN, SUBGROUP, GROUP, GROUPS, SOCKET }; /* create */
enum {                         /* collective */
    BARRIER, BCAST, REDUCE, ALLREDUCE, EXSCAN, REDUCE_SCATTER, REDUCE_SCATTER_BLOCK, GATHER, GATHERV,
    SCATTER, SCATTERV, ALLGATHER, ALLGATHERV, ALLTOALL, ALLTOALLV, ALLTOALLW,
    NEIGHBOURS = 1 << 7,
};

struct entry {
    uint8_t parameters, class, form, detail;
};
extern const struct entry mpi_entries[MPI_ENTRY_COUNT];

/* Marks what is seldom called. It is compiled for size, which shortens the first recording on a machine. */
#define RARE __attribute__((cold, noinline))

/* Marks the most frequent calls, into which all that is not rare is inlined. They give what is rare
 * a copy of their state and never its address, so that the compiler can keep it in registers. */
#define FREQUENT __attribute__((flatten))

FREQUENT mpi_tracer trace_send, trace_receive, trace_wait;
mpi_tracer trace_sendrecv, trace_probe, trace_matched_receive, trace_start, trace_flag, trace_collective, trace_window, trace_plain;
RARE mpi_tracer trace_init, trace_finalize, trace_session_init, trace_session_finalize, trace_control;
RARE mpi_tracer trace_send_init, trace_receive_init, trace_collective_init, trace_cancel, trace_request_free;
RARE mpi_tracer trace_create, trace_comm_free, trace_window_create, trace_window_free, trace_file;

/* The bits of the groups. The optional ones are as in groups.go. */
enum { GROUP_P2P = 1, GROUP_COLLECTIVES = 2, GROUP_ONE_SIDED = 4, GROUP_IO = 8, GROUP_SETUP = 16, EVERY_GROUP = 31 };

/* What the probe asks of MPI. The last is NULL in a library that has no sessions. */
struct library {
    int (*type_size)(mpi_word type, int64_t *size);
    int (*test_cancelled)(const void *status, int *flag);
    int (*error_class)(int code, int *class);
    int (*request_get_status)(mpi_word request, int *flag, void *status);
    int (*test)(void *request, int *flag, void *status);
    int (*initialized)(int *flag);
    int (*finalized)(int *flag);
    int (*query_thread)(int *level);
    int (*comm_get_attr)(mpi_word comm, int key, void *value, int *flag);
    int (*comm_test_inter)(mpi_word comm, int *flag);
    int (*comm_size)(mpi_word comm, int *size);
    int (*comm_group)(mpi_word comm, void *group);
    int (*comm_remote_group)(mpi_word comm, void *group);
    int (*group_size)(mpi_word group, int *size);
    int (*group_rank)(mpi_word group, int *rank);
    int (*group_translate_ranks)(mpi_word from, int count, const int *ranks, mpi_word to, int *translated);
    int (*group_free)(void *group);
    int (*topo_test)(mpi_word comm, int *topology);
    int (*cartdim_get)(mpi_word comm, int *dimensions);
    int (*cart_shift)(mpi_word comm, int dimension, int distance, int *source, int *destination);
    int (*graph_neighbors_count)(mpi_word comm, int rank, int *count);
    int (*graph_neighbors)(mpi_word comm, int rank, int most, int *neighbours);
    int (*dist_graph_neighbors_count)(mpi_word comm, int *sources, int *destinations, int *weighted);
    int (*dist_graph_neighbors)(mpi_word comm, int, int *sources, int *weights, int, int *destinations, int *their_weights);
    int (*group_from_session_pset)(mpi_word session, const char *name, void *group);
};

extern struct mpi_process {
    struct mpi_abi abi;
    struct library library;
    unsigned chosen;          /* the groups that are not excluded */
    _Atomic unsigned wanted;  /* the same, or none during a pause */
    atomic_bool is_threaded;
    atomic_bool counts_are_lost; /* memory ran out, so some message may have gone uncounted */
    int highest_tag;
    uint32_t forks;           /* before this process. The IDs of strings hold for one value of it */
    pthread_mutex_t lock;
    _Atomic uint32_t names[MPI_ENTRY_COUNT]; /* the IDs of the functions' names, or 0 */
} mpi;

/* A peer, a tag or a root that is a wildcard or absent, as in records.go; and a peer that is MPI_PROC_NULL. */
enum { NONE = -1, NOBODY = -2 };

/* Room for a status, where the program ignores its own. */
struct status {
    _Alignas(8) char bytes[MPI_MOST_STATUS_BYTES];
};

WEFT_INLINE const struct entry *entry_of(const struct mpi_call *call) { return &mpi_entries[call->entry]; }
WEFT_INLINE int int_arg(const struct mpi_call *call, size_t i) { return (int)call->args[i]; }
WEFT_INLINE void *pointer_arg(const struct mpi_call *call, size_t i) { return (void *)call->args[i]; }
WEFT_INLINE mpi_word handle_arg(const struct mpi_call *call, size_t i) { return mpi_handle(&mpi.abi, call->args[i]); }
WEFT_INLINE size_t last_arg(const struct mpi_call *call) { return entry_of(call)->parameters - 1u; }

WEFT_INLINE int64_t count_arg(const struct mpi_call *call, size_t i) {
    return entry_of(call)->form & LARGE ? (int64_t)call->args[i] : int_arg(call, i);
}

/* Returns the handle that an argument points at, or 0 if it is NULL. */
WEFT_INLINE mpi_word pointed_handle(const struct mpi_call *call, size_t i) {
    return call->args[i] ? mpi_handle_at(&mpi.abi, pointer_arg(call, i), 0) : 0;
}

WEFT_INLINE int pointed_int(const struct mpi_call *call, size_t i, int if_null) {
    return call->args[i] ? *(const int *)pointer_arg(call, i) : if_null;
}

/* Returns where the call will leave a status, which is spare if the program ignores it. */
WEFT_INLINE const void *ensure_status(struct mpi_call *call, size_t i, struct status *spare) {
    if (call->args[i] == mpi.abi.status_ignore) {
        memset(spare, 0xff, sizeof *spare); /* which names no message */
        call->args[i] = (mpi_word)spare;
    }
    return pointer_arg(call, i);
}

WEFT_INLINE bool is_wanted(unsigned group) { return WEFT_LIKELY(atomic_load_explicit(&mpi.wanted, memory_order_relaxed) & group); }

WEFT_INLINE bool needs_lock(void) { return WEFT_UNLIKELY(atomic_load_explicit(&mpi.is_threaded, memory_order_relaxed)); }

WEFT_INLINE void take_lock(void) {
    if (needs_lock())
        pthread_mutex_lock(&mpi.lock);
}

WEFT_INLINE void drop_lock(void) {
    if (needs_lock())
        pthread_mutex_unlock(&mpi.lock);
}

int mpi_forward_many(const struct mpi_call *call);

/* Makes the program's call. A function ignores the arguments that it is given beyond its own. */
WEFT_INLINE int forward(const struct mpi_call *call) {
    typedef int function(mpi_word, mpi_word, mpi_word, mpi_word, mpi_word, mpi_word, mpi_word, mpi_word);
    const mpi_word *a = call->args;
    if (WEFT_UNLIKELY(entry_of(call)->parameters > 8))
        return mpi_forward_many(call);
    return ((function *)call->real)(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7]);
}

/* Returns false if MPI should refuse a buffer. */
WEFT_INLINE bool is_well_formed(int64_t count, mpi_word type) {
    return count == 0 || (count > 0 && type != 0 && type != mpi.abi.datatype_null);
}

/* Gives the size of a buffer, and returns whether that is well formed. Sizes are not
 * cached, since a callback can free a type unseen, and its handle is then used again. */
WEFT_INLINE bool bytes_of(int64_t count, mpi_word type, uint64_t *bytes) {
    enum { MPICH_BUILT_IN = 0x4c }; /* the top byte of such a handle, whose second byte is its size */
    int64_t size = 0;
    bool is_good = is_well_formed(count, type);
    if (mpi.abi.family == MPI_FAMILY_MPICH && type >> 24 == MPICH_BUILT_IN)
        size = type >> 8 & 0xff;
    else if (is_good && count > 0)
        mpi.library.type_size(type, &size);
    *bytes = is_good && size > 0 ? (uint64_t)count * (uint64_t)size : 0;
    return is_good;
}

/* attach.c */

const char *mpi_name(enum mpi_entry entry);

/* Is calloc that leaves errno alone. */
RARE void *mpi_allocate(size_t count, size_t size);
RARE void mpi_release(void *memory);

/* Tell what an error that a call returned is. */
RARE bool mpi_is_truncation(int error);
RARE bool mpi_is_error_class(int error, int class);

#pragma GCC visibility pop
#endif
