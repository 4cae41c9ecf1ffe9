/* What an adapter's probe calls: it stamps the time and copies arguments into
 * the calling thread's ring. What they mean is decided in Go.
 *
 * Invariants:
 *
 *  1. The usual path takes no lock, makes no system call and writes only to the
 *     thread's own ring.
 *  2. weft_self.busy is set while a thread is inside the runtime. An event from
 *     a signal handler that finds it set is counted as lost, so it can neither
 *     tear a record nor wait for a lock that its own thread holds.
 *  3. A definition is delivered before its ID is used. If it cannot be, the
 *     event is counted as lost, and the next one tries again.
 *  4. The time is read last, after any wait and any definition. So a record
 *     stamped before a moment depends only on what was sent before that moment.
 *  5. The program's errno, descriptors, signals and cancellation are left alone.
 */
#ifndef WEFT_PROBE_H
#define WEFT_PROBE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <time.h>

#define WEFT_EXPORT __attribute__((visibility("default")))
#define WEFT_INLINE static inline __attribute__((always_inline))
#define WEFT_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define WEFT_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#pragma GCC visibility push(hidden)

/* The start of a ring's shared memory. internal/capture/ring has the protocol. */
struct weft_shared {
    _Atomic uint64_t head, lost, canary, vouched;
    _Alignas(128) _Atomic uint64_t tail;
    _Atomic uint64_t heartbeat;
    _Alignas(128) uint64_t words[];
};
_Static_assert(offsetof(struct weft_shared, tail) == 128, "as in internal/capture/ring");
_Static_assert(offsetof(struct weft_shared, words) == 256, "as in internal/capture/ring");

/* The producer's private view of a ring. */
struct weft_ring {
    struct weft_shared *shared;
    uint64_t mask; /* the number of words, less one */
    uint64_t head;
    _Atomic uint64_t limit;   /* head may reach this without a look at tail */
    uint64_t lost_marked;     /* losses that a record has reported */
    uint64_t woken_at;        /* 1 + tail when the recorder was last woken */
    uint64_t new_thread;      /* the ID of an owner not yet announced */
    struct weft_ring *next, *next_free;
    uint32_t last_name;                     /* see weft_name */
    const struct weft_entry *guesses[512]; /* the name that last followed each */
};

/* An interned code address or string. It never changes once published. */
struct weft_entry {
    uint64_t key; /* the address, or the hash of the text */
    uint32_t id;
    uint32_t length;
    const struct weft_module *unloadable; /* holds the address, and may go away */
    char text[];                          /* and a zero */
};

struct weft_table {
    unsigned shift; /* 64 less the logarithm of the number of slots */
    size_t used;
    _Atomic(const struct weft_entry *) *slots;
};

/* The initial-exec model makes an access one instruction. A loaded library gets
 * little such storage, so everything else lives behind the pointer. */
extern __thread struct weft_self {
    struct weft_ring *ring;
    volatile bool busy;
} weft_self __attribute__((tls_model("initial-exec")));

extern bool weft_use_counter;
extern _Atomic(struct weft_table *) weft_sites;

/* IDs start afresh in the child of a fork. The epoch is 1 plus the number that the process's ancestors
 * gave out, so an ID that is kept outside the runtime holds for as long as the epoch is the same. */
extern _Atomic uint64_t weft_epoch;
WEFT_INLINE uint64_t weft_current_epoch(void) { return atomic_load_explicit(&weft_epoch, memory_order_relaxed); }

/* Reports whether the environment names a recorder. Call it before the rest. */
bool weft_start(void);

/* Returns the ID of length bytes of text, or 0. Call it between weft_enter and
 * weft_leave. Text past 256 KiB is cut off. */
uint32_t weft_string(const char *text, size_t length);

/* Records an event that has no arguments and carries bytes, or counts it as lost.
 * Unlike a string they are not kept, which suits text that seldom repeats. Call it
 * after weft_enter, with at most WEFT_MAX_BYTES. */
enum { WEFT_MAX_BYTES = 1024 };
void weft_write_bytes(uint64_t header, const void *bytes, size_t length);

/* Returns a new ID for a return address, or 0. Unlike a site it stands for the line of
 * the program that the call was inlined into. Call it between weft_enter and weft_leave. */
uint32_t weft_caller(const void *code);

/* Tells the user, and stores the text in the trace. */
void weft_note(const char *text);

/* Asks the recorder to write out what has been recorded, and does not wait. */
void weft_flush(void);

/* The rare halves of the functions below. */
uint32_t weft_site_slow(const void *code);
uint32_t weft_name_slow(const char *text);
struct weft_ring *weft_reserve_slow(size_t words);
void weft_lose(void);

WEFT_INLINE uint64_t weft_monotonic_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

WEFT_INLINE uint64_t weft_counter(void) {
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    uint64_t ticks;
    __asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#else
    return weft_monotonic_ns();
#endif
}

WEFT_INLINE uint64_t weft_ticks(void) { return WEFT_LIKELY(weft_use_counter) ? weft_counter() : weft_monotonic_ns(); }

/* The first word of a record. The first refs of its arguments are string IDs. */
WEFT_INLINE uint64_t weft_header(unsigned kind, size_t args, size_t refs, uint32_t site) {
    return kind | args << 16 | refs << 24 | (uint64_t)site << 32;
}

/* Begins an event. If it returns false, the event has been counted as lost. */
WEFT_INLINE bool weft_enter(void) {
    if (!WEFT_LIKELY(!weft_self.busy)) {
        weft_lose();
        return false;
    }
    weft_self.busy = true;
    atomic_signal_fence(memory_order_seq_cst);
    return true;
}

WEFT_INLINE void weft_leave(void) {
    atomic_signal_fence(memory_order_seq_cst);
    weft_self.busy = false;
}

WEFT_INLINE size_t weft_slot(const struct weft_table *table, uint64_t key) {
    return key * 0x9e3779b97f4a7c15 >> table->shift;
}

/* Returns the ID of a return address, or 0. */
WEFT_INLINE uint32_t weft_site(const void *code) {
    const struct weft_table *table = atomic_load_explicit(&weft_sites, memory_order_acquire);
    const struct weft_entry *entry =
        atomic_load_explicit(&table->slots[weft_slot(table, (uintptr_t)code)], memory_order_acquire);
    if (WEFT_LIKELY(entry && entry->key == (uintptr_t)code && !entry->unloadable))
        return entry->id;
    return weft_site_slow(code);
}

WEFT_INLINE const struct weft_entry **weft_guess(struct weft_ring *ring) {
    return &ring->guesses[ring->last_name % (sizeof ring->guesses / sizeof *ring->guesses)];
}

/* Is weft_string for the name of an event. Programs loop, so it first tries the name
 * that followed this thread's last one before, which takes one pass over the text. */
WEFT_INLINE uint32_t weft_name(const char *text) {
    struct weft_ring *ring = weft_self.ring;
    const struct weft_entry *guess = ring ? *weft_guess(ring) : NULL;
    if (WEFT_LIKELY(guess && strcmp(guess->text, text) == 0))
        return ring->last_name = guess->id;
    return weft_name_slow(text);
}

/* The recorder's core still holds the lines of the ring that it has read, and a store waits while one is taken back.
 * So for each line that a record takes, one further on is asked for. That halves the cost of a short record.
 * An address past the end of the ring does no harm. */
WEFT_INLINE void weft_prefetch(const uint64_t *record, size_t words) {
    enum { BYTES_AHEAD = 1024, LINE_BYTES = 64 };
    for (size_t offset = 0; offset < words * sizeof *record; offset += LINE_BYTES) {
        uintptr_t ahead = (uintptr_t)record + offset;
#if defined(__x86_64__) /* the builtin would ask to read, since the first of these processors ignore this one */
        __asm__("prefetchw %c1(%0)" : : "r"(ahead), "i"(BYTES_AHEAD));
#else
        __builtin_prefetch((const void *)(ahead + BYTES_AHEAD), 1);
#endif
    }
}

/* Writes a record into room that is known to be there. */
WEFT_INLINE void weft_put(struct weft_ring *ring, uint64_t header, uint64_t ticks, size_t count,
                          const uint64_t *args) {
    struct weft_shared *shared = ring->shared;
    uint64_t *at = shared->words + (ring->head & ring->mask);
    uint64_t head = ring->head += 2 + count;
    at[0] = header;
    at[1] = ticks;
#pragma GCC unroll 10
    for (size_t i = 0; i < count; i++)
        at[2 + i] = args[i];
    weft_prefetch(at, 2 + count);
    atomic_store_explicit(&shared->head, head, memory_order_release);
}

/* Reports whether a thread's ring, which may be NULL, is known to have room. */
WEFT_INLINE bool weft_fits(struct weft_ring *ring, size_t words) {
    return WEFT_LIKELY(ring) && WEFT_LIKELY(ring->head + words <= atomic_load_explicit(&ring->limit, memory_order_relaxed));
}

/* Returns the thread's ring with room for so many words, or NULL. Call it after weft_enter. */
WEFT_INLINE struct weft_ring *weft_reserve(size_t words) {
    struct weft_ring *ring = weft_self.ring;
    return WEFT_LIKELY(weft_fits(ring, words)) ? ring : weft_reserve_slow(words);
}

/* Records an event, or counts it as lost. Call it after weft_enter. */
WEFT_INLINE void weft_write(uint64_t header, size_t count, const uint64_t *args) {
    struct weft_ring *ring = weft_reserve(2 + count);
    if (WEFT_LIKELY(ring))
        weft_put(ring, header, weft_ticks(), count, args);
    else
        weft_lose();
}

/* Records a whole event that is named by a return address, or by none. */
WEFT_INLINE void weft_emit(unsigned kind, const void *code, size_t count, const uint64_t *args) {
    if (!weft_enter())
        return;
    uint32_t site = code ? weft_site(code) : 0;
    if (code && !site)
        weft_lose();
    else
        weft_write(weft_header(kind, count, 0, site), count, args);
    weft_leave();
}

/* The next three do the usual case, which takes no call and so needs few registers saved.
 * In any other they do nothing and return false, and the caller goes the long way. */

WEFT_INLINE bool weft_try_enter(void) {
    if (!WEFT_LIKELY(weft_use_counter && !weft_self.busy))
        return false;
    weft_self.busy = true;
    atomic_signal_fence(memory_order_seq_cst);
    return true;
}

/* Call it after weft_try_enter. */
WEFT_INLINE bool weft_try_write(uint64_t header, size_t count, const uint64_t *args) {
    struct weft_ring *ring = weft_self.ring;
    if (!WEFT_LIKELY(weft_fits(ring, 2 + count)))
        return false;
    weft_put(ring, header, weft_counter(), count, args);
    return true;
}

/* Is weft_emit with no address. */
WEFT_INLINE bool weft_try_emit(unsigned kind, size_t count, const uint64_t *args) {
    if (!weft_try_enter())
        return false;
    bool is_written = weft_try_write(weft_header(kind, count, 0, 0), count, args);
    weft_leave();
    return is_written;
}

/* Expands to the count and args parameters of the functions above. */
#define WEFT_ARGS(...) sizeof((uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t), (const uint64_t[]) { __VA_ARGS__ }

#pragma GCC visibility pop
#endif
