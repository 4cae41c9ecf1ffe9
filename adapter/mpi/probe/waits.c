/* Waits and tests. The detail says how many of its requests a call completes. */
#include "claims.h"
#include "polls.h"

/* A call's parameters are, in order: a count unless it takes ONE; the requests; for ANY an index, or for SOME
 * a count and indices; a flag if it polls, other than for SOME; and the statuses. */
enum { COUNT_ARG, REQUESTS_ARG, INDEX_ARG, INDICES_ARG };

struct waiting {
    struct claims claims;
    int detail;
    bool are_ignored; /* the statuses, by the program */
    char *statuses;   /* NULL if there are none to read */
    void *allocated;
    struct status *few; /* has room for FEW_CLAIMS */
};

/* If all its requests are complete and their statuses are ignored, Open MPI's MPI_Waitall reports no request's error.
 * With statuses it would, and that is fatal by default. So then they are read beforehand, and it is not given them.
 * One that is not known may be a generalised request, and to ask about that would run the program's callback. */
static bool peek_at_statuses(const struct claims *c, char *statuses) {
    int is_complete = 1;
    for (size_t i = 0; i < c->count && is_complete; i++) {
        const struct request *r = c->each[i].request;
        if (r && mpi.library.request_get_status(r->handle, &is_complete, statuses + i * mpi.abi.status_size) != 0)
            return false;
    }
    return is_complete;
}

/* After a request's error, MPICH's MPI_Waitall frees the later requests only if their statuses are ignored.
 * So if the statuses were the probe's, those requests are completed here. */
static RARE void complete_pending(const struct mpi_call *call, const struct waiting *w) {
    for (size_t i = 0; i < w->claims.count; i++) {
        const struct request *r = w->claims.each[i].request;
        char *status = w->statuses + i * mpi.abi.status_size;
        if (mpi_status_field(status, mpi.abi.error_offset) != mpi.abi.err_pending || (r && r->persists))
            continue;
        int is_complete = 0;
        int error = mpi.library.test((char *)pointer_arg(call, REQUESTS_ARG) + i * mpi.abi.handle_size, &is_complete, status);
        int outcome = is_complete || error != 0 ? error : mpi.abi.err_pending;
        memcpy(status + mpi.abi.error_offset, &outcome, sizeof outcome);
    }
}

WEFT_INLINE void ensure_statuses(struct mpi_call *call, struct waiting *w) {
    mpi_word *statuses = &call->args[last_arg(call)];
    size_t count = w->detail == ALL || w->detail == SOME ? w->claims.count : 1;
    w->allocated = NULL;
    w->are_ignored = *statuses == mpi.abi.statuses_ignore;
    w->statuses = w->are_ignored ? NULL : (char *)*statuses;
    if (!w->are_ignored || !w->claims.needs_status)
        return;
    if (count == 1) /* a size that is known takes a few stores, and any other a slow string instruction */
        w->statuses = memset(&w->few[0], 0, sizeof w->few[0]);
    else if (count <= FEW_CLAIMS)
        w->statuses = memset(w->few, 0, count * sizeof *w->few);
    else
        w->statuses = w->allocated = mpi_allocate(count, sizeof *w->few);
    bool must_peek = w->detail == ALL && call->entry == MPI_ENTRY_Waitall && mpi.abi.family == MPI_FAMILY_OPEN_MPI;
    if (w->statuses && !(must_peek && peek_at_statuses(&w->claims, w->statuses)))
        *statuses = (mpi_word)w->statuses;
}

/* Lists the requests that a call awaits. In a streak, those that it has not told of yet. */
WEFT_INLINE size_t list_awaited(const struct claim *claim, uint64_t streak, uint64_t *list) {
    struct request *r = claim->request;
    size_t count = 0;
    if (!r || !r->is_recorded || (streak && r->told == streak))
        return 0;
    r->told = streak;
    if (is_sending(r))
        list[count++] = r->send.request;
    if (is_receiving(r))
        list[count++] = r->receive.request;
    if (is_collecting(r))
        list[count++] = r->share.request;
    return count;
}

WEFT_INLINE void write_awaited(const struct mpi_call *begins, const struct claims *c, uint64_t streak) {
    enum { MOST_PARTS = 2 };
    uint64_t list[MOST_LISTED];
    size_t count = 0;
    for (size_t i = 0; i < c->count; i++) {
        if (count + MOST_PARTS > MOST_LISTED) {
            mpi_write_await(begins, count, list);
            begins = NULL;
            count = 0;
        }
        count += list_awaited(&c->each[i], streak, list + count);
    }
    if (begins || count > 0)
        mpi_write_await(begins, count, list);
}

static RARE void tell_awaited(struct poller *run, struct claims c) {
    if (mpi_open_draft(run))
        write_awaited(NULL, &c, run->streak);
}

WEFT_INLINE bool has_untold_request(const struct poller *run, const struct claims *c) {
    for (size_t i = 0; run->is_telling && i < c->count; i++) {
        const struct request *r = c->each[i].request;
        if (r && r->is_recorded && r->told != run->streak)
            return true;
    }
    return false;
}

/* Marks the request at an index as done, with the status at another. It returns whether that is news. */
WEFT_INLINE bool mark_done(struct waiting *w, int index, size_t status_index, int result) {
    if ((size_t)index >= w->claims.count)
        return false;
    struct claim *claim = &w->claims.each[index];
    claim->status = w->statuses ? w->statuses + status_index * mpi.abi.status_size : NULL;
    claim->error = result;
    if (result != 0 && (w->detail == ALL || w->detail == SOME))
        claim->error = mpi_status_field(claim->status, mpi.abi.error_offset);
    claim->is_done = claim->error != mpi.abi.err_pending;
    const struct request *r = claim->request;
    return r && (is_active(r) || !r->persists);
}

WEFT_INLINE bool mark_some_done(const struct mpi_call *call, struct waiting *w, int result) {
    const int *indices = pointer_arg(call, INDICES_ARG);
    int count = indices ? pointed_int(call, INDEX_ARG, 0) : 0;
    bool has_news = false;
    for (int i = 0; i < count && (size_t)i < w->claims.count; i++)
        has_news |= mark_done(w, indices[i], (size_t)i, result);
    return has_news;
}

/* Returns whether the call has completed anything that was pending. */
WEFT_INLINE bool mark_all_done(const struct mpi_call *call, struct waiting *w, int result) {
    bool has_flag = entry_of(call)->form & POLLS && w->detail != SOME;
    bool has_news = false;
    if (result == 0 && has_flag && !pointed_int(call, last_arg(call) - 1, false))
        return false;
    switch (w->detail) {
    case ONE:
        return mark_done(w, 0, 0, result);
    case ANY:
        return mark_done(w, pointed_int(call, INDEX_ARG, NONE), 0, result);
    case ALL:
        for (size_t i = 0; i < w->claims.count; i++)
            has_news |= mark_done(w, (int)i, i, result);
        return has_news;
    default:
        return mark_some_done(call, w, result);
    }
}

/* After an error, what a call has written can be trusted only if the error is a request's. Beyond that, a request
 * is done if its handle is gone. Open MPI frees even a persistent request that has failed. */
static RARE void mark_after_error(const struct mpi_call *call, struct waiting waiting, int result) {
    struct waiting *w = &waiting;
    bool has_many = w->detail == ALL || w->detail == SOME;
    bool is_in_statuses = has_many && mpi_is_error_class(result, mpi.abi.err_in_status);
    bool may_have_stopped_early = call->entry == MPI_ENTRY_Waitall && mpi.abi.family != MPI_FAMILY_OPEN_MPI;
    if (is_in_statuses && may_have_stopped_early && w->are_ignored && w->statuses)
        complete_pending(call, w);
    if (has_many ? is_in_statuses && w->statuses : mpi_is_truncation(result))
        mark_all_done(call, w, result);
    for (size_t i = 0; i < w->claims.count; i++) {
        struct claim *claim = &w->claims.each[i];
        if (!claim->request || mpi_handle_at(&mpi.abi, w->claims.handles, i) != mpi.abi.request_null)
            continue;
        claim->request->persists = false;
        if (!claim->is_done)
            *claim = (struct claim){.request = claim->request, .error = result, .is_done = true};
    }
}

WEFT_INLINE int trace_waiting(struct mpi_call *call, int detail, const void *handles, int count) {
    unsigned form = entry_of(call)->form;
    struct claim few_claims[FEW_CLAIMS];
    struct status few_statuses[FEW_CLAIMS];
    struct waiting w = {.detail = detail, .few = few_statuses};
    claim_requests(&w.claims, few_claims, handles, count);
    bool is_recorded = is_call_wanted(&w.claims), is_poll = is_recorded && form & POLLS;
    struct poller *run = is_poll ? join_run(call) : NULL;
    if (is_recorded && !run)
        write_awaited(call, &w.claims, 0);
    ensure_statuses(call, &w);

    int result = forward(call);

    bool has_news = result != 0 || mark_all_done(call, &w, result);
    if (result != 0)
        mark_after_error(call, w, result);
    if (is_poll && !has_news) {
        if (run && has_untold_request(run, &w.claims))
            tell_awaited(run, w.claims);
        fail_poll(call, run);
    } else {
        if (run)
            mpi_win_run(run);
        mpi_settle(&w.claims, result, is_recorded);
    }
    release_claims(&w.claims, !(form & KEEPS));
    if (w.allocated)
        mpi_release(w.allocated);
    return result;
}

/* Takes a call on many requests, or on one that is NULL. */
static __attribute__((noinline)) int trace_any_wait(struct mpi_call *call) {
    int detail = entry_of(call)->detail;
    const void *handles = detail == ONE ? NULL : pointer_arg(call, REQUESTS_ARG);
    return trace_waiting(call, detail, handles, int_arg(call, COUNT_ARG));
}

/* A call on one request has a copy of its own, in which the compiler leaves out every loop. */
int trace_wait(struct mpi_call *call) {
    const void *handle = entry_of(call)->form & KEEPS ? &call->args[0] : pointer_arg(call, 0);
    return entry_of(call)->detail == ONE && handle ? trace_waiting(call, ONE, handle, 1) : trace_any_wait(call);
}
