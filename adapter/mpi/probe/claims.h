/* The requests that one call has been given, and what became of them. */
#ifndef WEFT_MPI_CLAIMS_H
#define WEFT_MPI_CLAIMS_H

#include "requests.h"

#pragma GCC visibility push(hidden)

struct claim {
    struct request *request; /* NULL if it is null, or not known */
    const void *status;      /* NULL if there is none to read */
    int error;
    bool is_done;
};

enum { FEW_CLAIMS = 32 };

struct claims {
    const void *handles;
    size_t count;
    struct claim *each;
    unsigned groups;   /* of those that are known */
    bool needs_status; /* to tell what became of one */
    bool is_allocated; /* each */
};

/* Claims the requests of an array of handles, which may be NULL. few is room for the claims, if that is enough. */
WEFT_INLINE void claim_requests(struct claims *c, struct claim few[static FEW_CLAIMS], const void *handles, int count) {
    c->handles = handles;
    c->count = handles && count > 0 ? (size_t)count : 0;
    c->is_allocated = c->count > FEW_CLAIMS;
    c->each = c->is_allocated ? mpi_allocate(c->count, sizeof *c->each) : few;
    c->groups = 0;
    c->needs_status = false;
    if (!c->each) {
        atomic_store(&mpi.counts_are_lost, true);
        c->count = 0;
    }
    take_lock();
    uint64_t claim = ++mpi_requests.last_claim;
    for (size_t i = 0; i < c->count; i++) {
        const void *home = (const char *)handles + i * mpi.abi.handle_size;
        struct request *r = mpi_claim_request(mpi_handle_at(&mpi.abi, home, 0), home, claim);
        c->each[i] = (struct claim){.request = r};
        if (r) {
            c->groups |= r->group;
            c->needs_status |= is_receiving(r) || atomic_load_explicit(&r->is_cancelling, memory_order_relaxed);
        }
    }
    drop_lock();
}

/* Gives up the claims. If the call frees requests, those that are done are forgotten, unless they persist. */
WEFT_INLINE void release_claims(struct claims *c, bool frees) {
    take_lock();
    for (size_t i = 0; i < c->count; i++) {
        struct request *r = c->each[i].request;
        if (r && frees && c->each[i].is_done && !r->persists)
            mpi_forget_request(r);
        else if (r)
            r->claim = 0;
    }
    drop_lock();
    if (c->is_allocated)
        mpi_release(c->each);
}

/* A call on requests belongs to the groups of those that it is given, and always to that of point-to-point. */
WEFT_INLINE bool is_call_wanted(const struct claims *c) { return is_wanted(c->groups | GROUP_P2P); }

/* Counts and records what has become of the requests that are done, and ends the call. They are then inactive. */
void mpi_settle(const struct claims *c, int result, bool is_recorded);

#pragma GCC visibility pop
#endif
