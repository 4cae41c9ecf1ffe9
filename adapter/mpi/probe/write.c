/* Writing the records that records.go lists. One whose definitions cannot be delivered is counted as lost. */
#include "write.h"

uint32_t mpi_define_name(enum mpi_entry entry) {
    const char *name = mpi_name(entry);
    uint32_t id = weft_string(name, strlen(name));
    atomic_store_explicit(&mpi.names[entry], id, memory_order_release);
    return id;
}

/* What a record that may begin a call refers to. They are whole words, since gcc may put a
 * narrow value on the stack and load it as a wide one, which stalls. */
struct references {
    uint64_t site_bits; /* as they lie in a header */
    uint64_t function, comm, class;
};

/* Enters the runtime, unless it returns false. */
WEFT_INLINE bool refer(struct references *to, const struct mpi_call *begins, struct comm *comm) {
    if (!weft_enter())
        return false;
    *to = (struct references){0};
    if (begins) {
        to->site_bits = weft_header(0, 0, 0, weft_site(begins->site));
        to->function = name_id(begins->entry);
        to->class = entry_of(begins)->class;
    }
    if (comm)
        to->comm = comm_id(comm);
    bool has_call = !begins || (WEFT_LIKELY(to->site_bits) && WEFT_LIKELY(to->function));
    if (has_call && (!comm || WEFT_LIKELY(to->comm)))
        return true;
    weft_lose();
    weft_leave();
    return false;
}

/* A word at a time, the arguments go straight from registers. A wider copy would load what has just been stored, and stall. */
WEFT_INLINE void copy_args(volatile uint64_t *to, const uint64_t *args, size_t count) {
#pragma GCC unroll 10
    for (size_t i = 0; i < count; i++)
        to[i] = args[i];
}

/* Writes a record whose first refs arguments are IDs, and leaves the runtime. */
WEFT_INLINE void finish_record(unsigned kind, size_t refs, uint64_t site_bits, size_t count, const uint64_t *args) {
    struct weft_ring *ring = weft_reserve(2 + count);
    if (WEFT_LIKELY(ring)) {
        struct weft_shared *shared = ring->shared;
        uint64_t *words = shared->words + (ring->head & ring->mask);
        uint64_t head = ring->head += 2 + count;
        words[0] = weft_header(kind, count, refs, 0) | site_bits;
        copy_args(words + 2, args, count);
        weft_prefetch(words, 2 + count);
        words[1] = weft_ticks();
        atomic_store_explicit(&shared->head, head, memory_order_release);
    } else {
        weft_lose();
    }
    weft_leave();
}

void mpi_write_enter(const struct mpi_call *begins, enum call_class class, struct comm *comm, size_t count, const uint64_t *details) {
    struct references to;
    if (!refer(&to, begins, comm && !comm->layout->is_foreign ? comm : NULL))
        return;
    uint64_t args[] = {to.function, to.comm, class, count > 0 ? details[0] : 0, count > 1 ? details[1] : 0};
    finish_record(MPI_RECORD_ENTER, 2, to.site_bits, 3 + count, args);
}

WEFT_INLINE uint64_t peer_of(const struct comm *comm, const struct message *message) { return (uint64_t)world_rank(comm, message->rank); }

void mpi_write_send(const struct mpi_call *begins, struct comm *comm, const struct message *m) {
    struct references to;
    if (refer(&to, begins, comm))
        finish_record(MPI_RECORD_SEND, 2, to.site_bits,
                      WEFT_ARGS(to.function, to.comm, to.class, m->request, peer_of(comm, m), (uint64_t)m->tag, m->bytes, m->sequence));
}

void mpi_write_post(const struct mpi_call *begins, struct comm *comm, const struct message *m) {
    struct references to;
    if (refer(&to, begins, comm))
        finish_record(MPI_RECORD_POST, 2, to.site_bits, WEFT_ARGS(to.function, to.comm, to.class, m->request, peer_of(comm, m), (uint64_t)m->tag));
}

void mpi_write_await(const struct mpi_call *begins, size_t count, const uint64_t *requests) {
    struct references to;
    if (!refer(&to, begins, NULL))
        return;
    if (count == 1) {
        finish_record(MPI_RECORD_AWAIT, 1, to.site_bits, WEFT_ARGS(to.function, 0, to.class, requests[0]));
        return;
    }
    uint64_t args[3 + MOST_LISTED];
    args[0] = to.function;
    args[1] = 0;
    args[2] = to.class;
    memcpy(args + 3, requests, count * sizeof *requests);
    finish_record(MPI_RECORD_AWAIT, 1, to.site_bits, 3 + count, args);
}

void mpi_write_collective(const struct mpi_call *begins, struct comm *comm, enum mpi_entry maker, const struct share *s) {
    struct references to;
    if (!refer(&to, begins, comm))
        return;
    uint32_t made_by = maker == MPI_ENTRY_COUNT ? 0 : name_id(maker);
    finish_record(MPI_RECORD_COLLECTIVE, 3, to.site_bits,
                  WEFT_ARGS(to.function, to.comm, made_by, to.class, s->request, s->sequence, (uint64_t)s->root, s->sent, s->received));
}

void mpi_write_message(unsigned kind, bool is_last, struct comm *comm, const struct message *m) {
    struct references to;
    if (refer(&to, NULL, comm))
        finish_record(kind, 1, 0, WEFT_ARGS(to.comm, is_last, m->request, peer_of(comm, m), (uint64_t)m->tag, m->bytes, m->sequence));
}

void mpi_write_cancelled(uint64_t request) {
    const bool is_last = false;
    weft_emit(MPI_RECORD_CANCELLED, NULL, WEFT_ARGS(is_last, request));
}

void mpi_write_completed(bool is_last, size_t count, const uint64_t *requests) {
    if (!weft_enter())
        return;
    if (count == 1) {
        finish_record(MPI_RECORD_COMPLETED, 0, 0, WEFT_ARGS(is_last, requests[0]));
        return;
    }
    uint64_t args[1 + MOST_LISTED];
    args[0] = is_last;
    memcpy(args + 1, requests, count * sizeof *requests);
    finish_record(MPI_RECORD_COMPLETED, 0, 0, 1 + count, args);
}

void mpi_write_leave(int error) {
    if (!weft_enter())
        return;
    if (WEFT_LIKELY(error == 0))
        finish_record(MPI_RECORD_LEAVE, 0, 0, 0, NULL);
    else
        finish_record(MPI_RECORD_LEAVE, 0, 0, WEFT_ARGS((uint64_t)error));
}

void mpi_write_control(const struct mpi_call *call, bool is_paused) {
    struct references to;
    if (refer(&to, call, NULL))
        finish_record(MPI_RECORD_CONTROL, 1, to.site_bits, WEFT_ARGS(to.function, is_paused));
}
