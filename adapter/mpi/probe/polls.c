/* Runs of polls. polls.h has their invariants. */
#include "polls.h"

#include <errno.h>
#include <sys/resource.h>

enum {
    /* A longer gap between two polls is work. A loop that does nothing else takes about a fifth of this. */
    TIGHT_GAP_NS = 250,
    BEAT_NS = 10 * 1000 * 1000,
    /* Interrupts look like work. So a run is still tight if no more than one part in so many is, overall and in each beat. */
    PARTS_OF_TIGHT_RUN = 32,
    MOST_WORK_NS = BEAT_NS / PARTS_OF_TIGHT_RUN,
    /* How often a run that polls without a break is judged. */
    REVIEW_NS = 100 * 1000,
    /* A gap that is longer may be the scheduler's. */
    SUSPECT_GAP_NS = 20 * 1000,
    /* Only a streak that lasts can be a hang, and so needs to tell all that it awaits. */
    TELLING_NS = 1000 * 1000,
};

__thread struct poller *mpi_poller __attribute__((tls_model("initial-exec")));

static pthread_key_t poller_key;
static bool has_poller_key;

struct moment {
    uint64_t ticks, ns;
};
static struct moment attached_at;

/* Takes the best of a few readings, since the thread may be interrupted in one. */
static struct moment read_both_clocks(void) {
    enum { READINGS = 4 };
    struct moment best = {0};
    uint64_t shortest = UINT64_MAX;
    for (int i = 0; i < READINGS; i++) {
        uint64_t before = weft_ticks(), ns = weft_monotonic_ns(), taken = weft_ticks() - before;
        if (taken < shortest) {
            shortest = taken;
            best = (struct moment){before + taken / 2, ns};
        }
    }
    return best;
}

/* The runtime's own destructor comes later, and its record publishes any draft. */
static void free_poller(void *poller) {
    mpi_poller = NULL;
    mpi_release(poller);
}

void mpi_calibrate_polls(void) {
    attached_at = read_both_clocks();
    has_poller_key = pthread_key_create(&poller_key, free_poller) == 0;
}

static uint64_t ns_to_ticks(const struct poller *p, uint64_t ns) { return (ns << TICK_FRACTION_BITS) / p->ns_per_tick; }

static struct poller *new_poller(void) {
    struct moment now = read_both_clocks();
    double ns_per_tick = (double)(now.ns - attached_at.ns) / (double)(now.ticks - attached_at.ticks);
    bool is_plausible = 0.01 < ns_per_tick && ns_per_tick < 1000;
    struct poller *p = has_poller_key && is_plausible ? mpi_allocate(1, sizeof *p) : NULL;
    if (!p)
        return NULL;
    p->ns_per_tick = (uint64_t)(ns_per_tick * (1 << TICK_FRACTION_BITS));
    p->tight_gap = ns_to_ticks(p, TIGHT_GAP_NS);
    int error = errno;
    pthread_setspecific(poller_key, p);
    errno = error;
    return mpi_poller = p;
}

static void remember_ring(struct poller *p) {
    p->ring = weft_self.ring;
    if (p->ring) {
        p->head = p->ring->head;
        p->published = atomic_load_explicit(&p->ring->shared->head, memory_order_relaxed);
    }
}

/* The draft, if there is one, stays to be published. */
static struct poller *end_run(struct poller *p) {
    p->current = NULL;
    p->site_count = 0;
    p->last_stamp = NULL;
    return NULL;
}

/* Writes a polled for each of some sites, the last in that state, and does not publish them. Call it after weft_enter. */
static bool draft_sites(struct poller *p, struct poll_site *sites, size_t count, uint64_t last_state) {
    struct weft_ring *ring = weft_self.ring;
    if (!weft_fits(ring, count * POLLED_WORDS) && !(ring = weft_reserve_slow(count * POLLED_WORDS))) {
        weft_lose();
        return false;
    }
    uint64_t now = weft_ticks(), *words = ring->shared->words + (ring->head & ring->mask);
    for (struct poll_site *s = sites; s < sites + count; s++, words += POLLED_WORDS) {
        words[POLLED_HEADER] = weft_header(MPI_RECORD_POLLED, POLLED_WORDS - 2, 1, s->site);
        words[POLLED_STAMP] = now;
        words[POLLED_FUNCTION] = s->function;
        words[POLLED_CLASS] = mpi_entries[s->entry].class;
        words[POLLED_STATE] = s + 1 < sites + count ? RUN_GOES_ON : last_state;
        words[POLLED_CALLS] = s->calls;
        words[POLLED_NS] = ticks_to_ns(p, s->ticks);
        s->words = words;
    }
    p->last_stamp = &sites[count - 1].words[POLLED_STAMP];
    p->draft_start = ring->head;
    ring->head += count * POLLED_WORDS;
    return true;
}

static void publish_ring(void) { atomic_store_explicit(&weft_self.ring->shared->head, weft_self.ring->head, memory_order_release); }

/* Publishes the counts so far, and starts them again. */
static bool publish_sites(struct poller *p, struct poll_site *sites, size_t count, uint64_t last_state) {
    if (!draft_sites(p, sites, count, last_state))
        return false;
    publish_ring();
    for (size_t i = 0; i < count; i++)
        sites[i].calls = sites[i].ticks = 0;
    return true;
}

/* Returns false if it has been published. Call it after weft_enter. */
static bool take_back_draft(struct poller *p) {
    if (!p->last_stamp)
        return true;
    if (!is_ring_untouched(p))
        return false;
    p->ring->head = p->draft_start;
    p->last_stamp = NULL;
    return true;
}

bool mpi_open_draft(struct poller *run) {
    if (!weft_enter())
        return false;
    bool is_open = take_back_draft(run);
    weft_leave();
    return is_open;
}

/* A thread that exits the process while it has a draft would otherwise seem to have been killed while polling. */
__attribute__((destructor)) static void publish_last_draft(void) {
    if (mpi_poller && !weft_self.busy && is_ring_untouched(mpi_poller))
        publish_ring();
}

/* Returns the site of a call, which it adds to the run if it can, or NULL. */
static struct poll_site *find_poll_site(struct poller *p, const struct mpi_call *call) {
    for (size_t i = 0; i < p->site_count; i++)
        if (p->sites[i].code == call->site && p->sites[i].entry == call->entry)
            return &p->sites[i];
    if (p->site_count == MOST_POLL_SITES || !weft_enter())
        return NULL;
    struct poll_site site = {.code = call->site, .entry = call->entry, .site = weft_site(call->site), .function = name_id(call->entry)};
    weft_leave();
    if (!site.site || !site.function)
        return NULL;
    p->sites[p->site_count] = site;
    return &p->sites[p->site_count++];
}

static void sample_usage(struct poller *p, uint64_t now) {
    int error = errno;
    struct timespec cpu = {0};
    struct rusage usage = {0};
    bool ok = clock_gettime(CLOCK_THREAD_CPUTIME_ID, &cpu) == 0 && getrusage(RUSAGE_THREAD, &usage) == 0;
    p->usage.at = ok ? now : 0;
    p->usage.cpu_ns = (uint64_t)cpu.tv_sec * 1000000000 + (uint64_t)cpu.tv_nsec;
    p->usage.sleeps = usage.ru_nvcsw;
    errno = error;
}

static uint64_t lesser(uint64_t a, uint64_t b) { return a < b ? a : b; }

/* Returns how much of a gap was the program's. A thread that was kept off its core did no work meanwhile. */
static uint64_t work_in_gap(struct poller *p, uint64_t gap, uint64_t now) {
    if (!p->usage.at || ticks_to_ns(p, gap) < SUSPECT_GAP_NS)
        return gap;
    uint64_t polling_ns = lesser(ticks_to_ns(p, p->ended - p->usage.at), REVIEW_NS), cpu_before = p->usage.cpu_ns;
    long sleeps_before = p->usage.sleeps;
    sample_usage(p, now);
    uint64_t cpu_ns = p->usage.cpu_ns - cpu_before;
    bool has_slept = p->usage.sleeps != sleeps_before, is_clock_coarse = cpu_ns == 0;
    if (has_slept || is_clock_coarse || cpu_ns > BEAT_NS)
        return gap;
    return lesser(gap, ns_to_ticks(p, cpu_ns - lesser(cpu_ns, polling_ns)));
}

static bool is_tight(const struct poller *p, uint64_t now) {
    return p->work * PARTS_OF_TIGHT_RUN <= now - p->run_began && ticks_to_ns(p, p->work_in_beat) <= MOST_WORK_NS;
}

/* Ends the run at much work, where it turns from working to only polling, and at a beat unless it is tight. */
struct poller *mpi_review_run(struct poller *p, uint64_t now) {
    if (now < p->ended) /* the counters of two cores differ */
        now = p->ended;
    uint64_t gap = now - p->ended, work = gap > p->tight_gap ? work_in_gap(p, gap, now) : 0;
    bool has_only_polled = gap <= p->tight_gap;
    p->work += work;
    p->work_in_beat += work;
    p->began = p->ended + work;
    p->is_beat_due = now >= p->next_beat;
    p->needs_new_draft = p->is_beat_due;
    p->is_telling = ticks_to_ns(p, now - p->streak) >= TELLING_NS;
    bool must_be_tight = has_only_polled || p->is_beat_due;
    if (ticks_to_ns(p, work) > MOST_WORK_NS || (must_be_tight && !is_tight(p, now))) {
        p->began = now;
        return end_run(p);
    }
    if (has_only_polled)
        sample_usage(p, now);
    p->next_review = lesser(now + ns_to_ticks(p, REVIEW_NS), p->next_beat);
    return p;
}

struct poller *mpi_join_run_slow(struct poller *p, const struct mpi_call *call) {
    if (!is_ring_untouched(p)) {
        p->streak = 0;
        return end_run(p);
    }
    size_t sites_before = p->site_count;
    p->current = sites_before > 0 ? find_poll_site(p, call) : NULL;
    uint64_t now = weft_ticks();
    if (!p->current) {
        p->began = now;
        return end_run(p);
    }
    bool is_usual = now - p->ended <= p->tight_gap && now < p->next_review;
    p->began = p->ended;
    if (!is_usual && !mpi_review_run(p, now))
        return NULL;
    p->needs_new_draft |= p->site_count > sites_before;
    return p;
}

static void begin_streak(void) {
    struct poller *p = mpi_poller ? mpi_poller : new_poller();
    if (!p)
        return;
    p->question_count = 0;
    p->is_telling = false;
    end_run(p);
    remember_ring(p);
    p->streak = weft_ticks();
}

static void begin_run(struct poller *p) {
    p->run_began = p->began;
    p->work = 0;
    p->usage.at = 0;
    p->is_beat_due = true; /* which tells the decoder that this is a run */
    p->is_telling = ticks_to_ns(p, p->began - p->streak) >= TELLING_NS;
}

/* Counts a failed poll, and writes the draft afresh. It returns false if the old one has been published. */
static bool redraft(struct poller *p) {
    if (!weft_enter())
        return false;
    bool was_open = take_back_draft(p);
    if (was_open) {
        uint64_t now = weft_ticks();
        p->current->calls++;
        p->current->ticks += now - p->began;
        bool is_written = !p->is_beat_due || publish_sites(p, p->sites, p->site_count, RUN_GOES_ON);
        is_written = is_written && draft_sites(p, p->sites, p->site_count, RUN_ENDS);
        p->ended = weft_ticks();
        p->current->ticks += p->ended - now;
        remember_ring(p);
        if (!is_written)
            p->ring = NULL; /* which ends the streak */
    }
    weft_leave();
    return was_open;
}

void mpi_fail_poll_slow(const struct mpi_call *call, struct poller *run) {
    struct poller *p = mpi_poller;
    if (!run && p && p->streak && (p->current = find_poll_site(p, call)))
        begin_run(p);
    bool has_site = p && p->current;
    if (!has_site || !redraft(p)) {
        if (run)
            mpi_win_run(run);
        mpi_write_leave(0);
        begin_streak();
        return;
    }
    if (p->is_beat_due) {
        p->work_in_beat = 0;
        p->next_beat = p->ended + ns_to_ticks(p, BEAT_NS);
        p->next_review = p->ended + ns_to_ticks(p, REVIEW_NS);
    }
    p->is_beat_due = p->needs_new_draft = false;
}

void mpi_win_run(struct poller *run) {
    struct poll_site winner = *run->current;
    if (weft_enter()) {
        uint64_t now = weft_ticks();
        bool was_open = take_back_draft(run);
        if (was_open)
            publish_sites(run, run->sites, run->site_count, is_tight(run, now) ? RUN_GOES_ON : RUN_ENDS);
        winner.calls = 1;
        winner.ticks = was_open ? now - run->began : 0; /* it cannot begin before what was recorded inside it */
        publish_sites(run, &winner, 1, RUN_IS_WON);
        weft_leave();
    }
    end_run(run);
    run->streak = 0;
    run->ring = NULL;
}
