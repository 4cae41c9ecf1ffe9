/* Runs of polls. A poll fails if it completes nothing and finds nothing.
 *
 * A streak is failed polls with no other record of the thread between them. Its first is recorded like any call.
 * The rest form runs: a begin, and then only a count and a time for each site, in records of the kind polled.
 *
 * Invariants:
 *
 *  1. A run cannot know that a poll was its last. So after each, the records that would end it lie in the ring as a draft:
 *     behind the thread's head, but not the shared one. The next poll updates the draft, and the thread's
 *     next record, of any stream, publishes it. Once published, it is never touched.
 *  2. A draft may be published long after it was stamped, and the recorder then moves its stamp. So it has the time
 *     that its polls took, and the decoder goes by that.
 *  3. That time leaves out work, which is any gap between polls that is longer than a loop alone would take.
 *     The span that ends with a successful poll cannot leave anything out, so it covers the run only if that was tight.
 *  4. Every beat, the counts so far are published. A killed thread loses only those since.
 */
#ifndef WEFT_MPI_POLLS_H
#define WEFT_MPI_POLLS_H

#include "write.h"

#pragma GCC visibility push(hidden)

enum { MOST_POLL_SITES = 16, MOST_QUESTIONS = 32 };

/* The words of a polled in a ring, and its states. As in records.go. */
enum { POLLED_HEADER, POLLED_STAMP, POLLED_FUNCTION, POLLED_CLASS, POLLED_STATE, POLLED_CALLS, POLLED_NS, POLLED_WORDS };
enum { RUN_GOES_ON, RUN_ENDS, RUN_IS_WON };

/* The polls of one function from one site. */
struct poll_site {
    const void *code;
    enum mpi_entry entry;
    uint32_t site, function;
    uint64_t calls, ticks; /* since they were last published */
    uint64_t *words;       /* in the draft */
};

/* A thread's polling. Times are in ticks. */
struct poller {
    /* The streak goes on while the thread's ring is as it was left. */
    struct weft_ring *ring;
    uint64_t head, published;
    uint64_t *last_stamp; /* in the draft, or NULL if there is none */
    uint64_t draft_start;

    struct poll_site *current; /* of the poll that is being made, or was last */
    uint64_t began, ended;     /* of that poll and the one before. The first takes in a tight gap */
    uint64_t tight_gap, next_review;
    uint64_t ns_per_tick; /* with TICK_FRACTION_BITS after the point */

    uint64_t streak; /* when it began, which also names it */
    bool is_telling; /* it is old enough to say what each poll awaits */
    size_t question_count;
    uint64_t questions[MOST_QUESTIONS]; /* those that probes have told */

    uint64_t run_began, next_beat, work, work_in_beat;
    bool is_beat_due, needs_new_draft;
    struct {
        uint64_t at, cpu_ns; /* at is 0 if the run has none */
        long sleeps;
    } usage;

    size_t site_count; /* 0 outside a run */
    struct poll_site sites[MOST_POLL_SITES];
};

enum { TICK_FRACTION_BITS = 24 };

extern __thread struct poller *mpi_poller __attribute__((tls_model("initial-exec")));

WEFT_INLINE uint64_t ticks_to_ns(const struct poller *p, uint64_t ticks) {
    return (uint64_t)((__uint128_t)ticks * p->ns_per_tick >> TICK_FRACTION_BITS);
}

WEFT_INLINE bool is_ring_untouched(const struct poller *p) {
    const struct weft_ring *ring = weft_self.ring;
    return ring == p->ring && ring && ring->head == p->head && atomic_load_explicit(&ring->shared->head, memory_order_relaxed) == p->published;
}

void mpi_calibrate_polls(void);

/* The rare halves of the functions below. */
__attribute__((noinline)) struct poller *mpi_join_run_slow(struct poller *p, const struct mpi_call *call);
__attribute__((noinline)) struct poller *mpi_review_run(struct poller *p, uint64_t now);
__attribute__((noinline)) void mpi_fail_poll_slow(const struct mpi_call *call, struct poller *run);

/* Comes before a poll. It returns NULL if the poll is not in a run, and the caller must record its begin. */
WEFT_INLINE struct poller *join_run(const struct mpi_call *call) {
    struct poller *p = mpi_poller;
    if (!p)
        return NULL;
    const struct poll_site *last = p->current;
    if (!WEFT_LIKELY(last && last->code == call->site && last->entry == call->entry && is_ring_untouched(p)))
        return mpi_join_run_slow(p, call);
    uint64_t now = weft_ticks();
    if (!WEFT_LIKELY(now - p->ended <= p->tight_gap && now < p->next_review))
        return mpi_review_run(p, now);
    p->began = p->ended;
    return p;
}

/* Ends a poll that has failed. run is what join_run returned. */
WEFT_INLINE void fail_poll(const struct mpi_call *call, struct poller *run) {
    if (!WEFT_LIKELY(run && !run->needs_new_draft && !weft_self.busy)) {
        mpi_fail_poll_slow(call, run);
        return;
    }
    weft_enter();
    bool can_update = run->last_stamp && is_ring_untouched(run);
    if (WEFT_LIKELY(can_update)) {
        struct poll_site *site = run->current;
        run->ended = *run->last_stamp = weft_ticks();
        site->ticks += run->ended - run->began;
        site->words[POLLED_CALLS] = ++site->calls;
        site->words[POLLED_NS] = ticks_to_ns(run, site->ticks);
    }
    weft_leave();
    if (!WEFT_LIKELY(can_update))
        mpi_fail_poll_slow(call, run);
}

/* Says that a poll in a run has not failed. Its call is then open, and the caller ends it. */
__attribute__((noinline)) void mpi_win_run(struct poller *run);

/* Takes the draft out of the way, so that a failed poll can tell what it awaits before fail_poll.
 * It returns false if the run has ended. */
bool mpi_open_draft(struct poller *run);

/* Reports whether a probe should tell what it asks for, and takes it that it will. */
WEFT_INLINE bool is_untold_question(struct poller *run, uint64_t question) {
    if (!run->is_telling || run->question_count == MOST_QUESTIONS)
        return false;
    for (size_t i = 0; i < run->question_count; i++)
        if (run->questions[i] == question)
            return false;
    run->questions[run->question_count++] = question;
    return true;
}

#pragma GCC visibility pop
#endif
