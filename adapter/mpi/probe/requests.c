/* The table of requests. requests.h has its invariants. */
#include "requests.h"

struct mpi_requests mpi_requests = {.by_handle = EMPTY_MAP};

/* How many twins are searched for the one that has the same home. */
enum { MOST_TWINS_SEARCHED = 16 };

WEFT_INLINE const void *this_thread(void) { return &weft_self; }

struct request *mpi_new_request(struct comm *comm, unsigned group) {
    struct request *r = mpi_requests.spare;
    if (WEFT_LIKELY(r)) {
        mpi_requests.spare = r->newer;
    } else if (!(r = mpi_allocate(1, sizeof *r))) {
        atomic_store(&mpi.counts_are_lost, true);
        return NULL;
    }
    r->claim = 0;
    r->told = 0;
    r->comm = comm ? hold_comm(comm) : NULL;
    r->send = (struct message){.rank = NOBODY};
    r->receive = (struct message){.rank = NOBODY};
    r->share.request = 0;
    r->maker = MPI_ENTRY_COUNT;
    r->group = (uint8_t)group;
    r->persists = false;
    r->is_recorded = false;
    atomic_store_explicit(&r->is_cancelling, false, memory_order_relaxed);
    return r;
}

void mpi_free_request(struct request *r) {
    if (is_receiving(r)) {
        mpi_lose_receive(r->comm, r->receive.rank, r->receive.tag);
        unpost_receive(r);
    }
    release_comm(r->comm);
    r->newer = mpi_requests.spare;
    mpi_requests.spare = r;
}

static void leave_twins(struct request *r) {
    r->older->newer = r->newer;
    r->newer->older = r->older;
}

static void become_newest(struct request *r, struct request *oldest) {
    r->older = oldest->older;
    r->newer = oldest;
    r->older->newer = r;
    oldest->older = r;
}

void mpi_unfile_request(struct request *r) {
    if (WEFT_LIKELY(r->newer == r)) {
        map_take(&mpi_requests.by_handle, r->handle);
    } else {
        struct map_slot *slot = map_slot(&mpi_requests.by_handle, r->handle);
        if (slot->value == r)
            slot->value = r->newer;
        leave_twins(r);
    }
}

void mpi_forget_request(struct request *r) {
    mpi_unfile_request(r);
    mpi_free_request(r);
}

static bool is_claimed_elsewhere(const struct request *r) { return r->claim != 0 && r->claimer != this_thread(); }

static bool may_share_handle(const struct request *r) { return !r->persists && r->receive.rank == NOBODY; }

/* Reports whether a request must have ended unseen, since its handle has gone to another. */
static bool is_stale(const struct request *r, const struct request *successor) {
    return !is_claimed_elsewhere(r) && !(may_share_handle(r) && may_share_handle(successor));
}

void mpi_keep_request(struct request *r, const void *home) {
    struct map *map = &mpi_requests.by_handle;
    if (!home) {
        mpi_free_request(r);
        return;
    }
    r->handle = mpi_handle_at(&mpi.abi, home, 0);
    r->home = home;
    struct request *oldest;
    while ((oldest = map_get(map, r->handle)) && is_stale(oldest, r))
        mpi_forget_request(oldest);
    if (oldest) {
        become_newest(r, oldest);
        return;
    }
    r->older = r->newer = r;
    if (!map_add(map, r->handle, r))
        mpi_free_request(r);
}

WEFT_INLINE bool is_claimable(const struct request *r, uint64_t claim) { return r->claim != claim && !is_claimed_elsewhere(r); }

/* Prefers the twin that has the same home, and then the oldest. The program may have copied the handles. */
static struct request *choose_twin(struct request *oldest, const void *home, uint64_t claim) {
    struct request *chosen = NULL, *r = oldest, *newest = oldest->older;
    for (int searched = 0; !chosen || searched < MOST_TWINS_SEARCHED; searched++) {
        if (is_claimable(r, claim) && r->home == home)
            return r;
        if (is_claimable(r, claim) && !chosen)
            chosen = r;
        if (r == newest)
            return chosen;
        r = r->newer;
    }
    return is_claimable(newest, claim) && newest->home == home ? newest : chosen;
}

/* The one that is chosen goes to the back, so that a wait for very many does not search those that it has claimed. */
static struct request *claim_twin(struct map_slot *slot, const void *home, uint64_t claim) {
    struct request *oldest = slot->value, *r = choose_twin(oldest, home, claim);
    if (r == oldest) {
        slot->value = r->newer;
    } else if (r) {
        leave_twins(r);
        become_newest(r, oldest);
    }
    return r;
}

struct request *mpi_claim_request(mpi_word handle, const void *home, uint64_t claim) {
    struct map_slot *slot = map_slot(&mpi_requests.by_handle, handle);
    struct request *r = slot->value;
    if (r && r->newer != r)
        r = claim_twin(slot, home, claim);
    if (!r || !is_claimable(r, claim))
        return NULL;
    r->claim = claim;
    r->claimer = this_thread();
    return r;
}

void mpi_keep_bare_request(const struct mpi_call *call, int result, unsigned group) {
    if (result != 0 || !(entry_of(call)->form & (STARTS | PERSISTS)))
        return;
    take_lock();
    struct request *r = mpi_new_request(NULL, group);
    if (r) {
        r->persists = entry_of(call)->form & PERSISTS;
        mpi_keep_request(r, pointer_arg(call, last_arg(call)));
    }
    drop_lock();
}
