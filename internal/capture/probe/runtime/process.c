/* The life of a traced process and its threads: attaching, rings, fork.
 *
 * Invariants:
 *
 *  1. One lock guards the ring of definitions, the list of rings, the arena and
 *     every change to the tables. It is taken only with weft_self.busy set.
 *  2. A process attaches at its first event, so one that has none costs nothing.
 *  3. The child of a fork shares nothing with its parent. It forgets every ring
 *     and ID, and attaches as a process of its own.
 *  4. A ring belongs to one thread at a time, and passes to a new thread when
 *     that one exits. So memory follows the live threads. Free rings are pushed with
 *     no lock and popped with it, so a top that has not changed has not been popped.
 */
#include "internal.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { DEFINITIONS_BYTES = 1 << 20, ARENA_BYTES = 64 << 10, CACHE_LINE = 64 };

static const uint64_t ONE_LOSS = UINT64_C(0x9e3779b97f4a7c15); /* as in internal/capture/ring */

__thread struct weft_self weft_self __attribute__((tls_model("initial-exec")));
bool weft_use_counter;
_Atomic uint64_t weft_epoch = 1;
struct weft_settings weft_settings;

static bool enabled;
static pthread_key_t exit_key;
static atomic_bool recorder_gone;

static struct {
    struct weft_ring definitions;
    _Atomic(struct weft_shared *) attached; /* the memory of definitions, once sent */
    _Atomic uint64_t lost_unattached, lost_in_all;
    struct weft_ring *rings, *spare; /* so that failing again and again takes no memory */
    _Atomic(struct weft_ring *) free_rings;
    uint32_t last_id;
    char *arena;
    size_t arena_left;
    bool queue_stuck; /* the last wait for the recorder's queue was in vain */
} process;

struct weft_shield weft_raise_shield(void) {
    struct weft_shield shield = {.error = errno};
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &shield.cancel_state);
    return shield;
}

void weft_lower_shield(struct weft_shield shield) {
    pthread_setcancelstate(shield.cancel_state, NULL);
    errno = shield.error;
}

static enum weft_outcome send_to_recorder(enum weft_message kind, uint32_t id, int fd, const char *text) {
    enum weft_outcome outcome = weft_send(kind, id, fd, text);
    if (outcome == WEFT_RECORDER_GONE)
        atomic_store(&recorder_gone, true);
    return outcome;
}

void weft_wake_recorder(void) {
    if (weft_heartbeat() != WEFT_CLOSED && !weft_ring_bell())
        send_to_recorder(WEFT_WAKE, 0, -1, "");
}

void weft_flush(void) {
    struct weft_shield shield = weft_raise_shield();
    send_to_recorder(WEFT_FLUSH, 0, -1, "");
    weft_lower_shield(shield);
}

void weft_note(const char *text) {
    struct weft_shield shield = weft_raise_shield();
    send_to_recorder(WEFT_NOTE, 0, -1, text);
    weft_lower_shield(shield);
}

uint64_t weft_heartbeat(void) {
    if (atomic_load(&recorder_gone))
        return WEFT_CLOSED;
    struct weft_shared *attached = atomic_load(&process.attached);
    return attached ? atomic_load(&attached->heartbeat) : 0;
}

/* Many threads that start at once can fill the recorder's queue. The wait is short, since
 * under a recorder that is stopped every new process waits it out. */
static bool deliver(enum weft_message kind, int fd, const char *text) {
    enum { NAP_NS = 2 * 1000 * 1000, LONGEST_NS = 1000 * 1000 * 1000 };
    /* Without a ring of definitions, not even a loss could be counted. */
    bool may_wait = !process.queue_stuck && (kind == WEFT_PROCESS || !weft_settings.drop_when_full);
    enum weft_outcome outcome;
    for (uint64_t waited = 0; (outcome = send_to_recorder(kind, 0, fd, text)) == WEFT_QUEUE_FULL; waited += weft_nap(NAP_NS))
        if (!may_wait || waited >= LONGEST_NS)
            break;
    process.queue_stuck = outcome == WEFT_QUEUE_FULL;
    return outcome == WEFT_SENT;
}

static bool share_ring(struct weft_ring *ring, size_t bytes, enum weft_message kind, const char *text) {
    int fd = weft_map_ring(ring, bytes);
    if (fd < 0)
        return false;
    bool sent = deliver(kind, fd, text);
    close(fd);
    if (!sent)
        weft_unmap_ring(ring);
    return sent;
}

static void report_early_losses(void) {
    struct weft_shared *attached = atomic_load(&process.attached);
    if (attached)
        atomic_fetch_add(&attached->lost, atomic_exchange(&process.lost_unattached, 0) * ONE_LOSS);
}

/* A process that cannot attach, for want of memory say, must not look like one with no events. */
__attribute__((destructor)) static void send_early_losses(void) {
    if (atomic_load(&process.attached) || atomic_load(&recorder_gone))
        return;
    struct weft_shield shield = weft_raise_shield();
    uint64_t lost = atomic_exchange(&process.lost_unattached, 0);
    uint32_t part = lost < UINT32_MAX ? (uint32_t)lost : UINT32_MAX;
    if (part && send_to_recorder(WEFT_LOST, part, -1, program_invocation_short_name) == WEFT_SENT)
        lost -= part;
    atomic_fetch_add(&process.lost_unattached, lost);
    report_early_losses();
    weft_lower_shield(shield);
}

bool weft_lock(void) {
    if (weft_heartbeat() == WEFT_CLOSED || !weft_take_lock())
        return false;
    if (atomic_load(&process.attached))
        return true;
    if (!share_ring(&process.definitions, DEFINITIONS_BYTES, WEFT_PROCESS, weft_greeting())) {
        weft_unlock();
        return false;
    }
    atomic_store(&process.attached, process.definitions.shared);
    report_early_losses();
    return true;
}

void weft_lose(void) {
    struct weft_ring *ring = weft_self.ring;
    if (!ring) {
        atomic_fetch_add(&process.lost_unattached, 1);
        report_early_losses();
        /* At each power of two, in case it never exits in good order. */
        uint64_t before = atomic_fetch_add(&process.lost_in_all, 1);
        if ((before & (before + 1)) == 0)
            send_early_losses();
        return;
    }
    atomic_fetch_add(&ring->shared->lost, ONE_LOSS);
    atomic_store_explicit(&ring->limit, 0, memory_order_relaxed);
}

void *weft_allocate(size_t size) {
    size = (size + CACHE_LINE - 1) & -(size_t)CACHE_LINE;
    if (size > process.arena_left) {
        size_t chunk = size > ARENA_BYTES ? size : ARENA_BYTES;
        char *memory = mmap(NULL, chunk, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (memory == MAP_FAILED)
            return NULL;
        process.arena = memory;
        process.arena_left = chunk;
    }
    process.arena += size;
    process.arena_left -= size;
    return process.arena - size;
}

uint32_t weft_define(unsigned kind, size_t count, uint64_t *args, const void *blob, size_t length) {
    struct weft_ring *ring = &process.definitions;
    size_t blob_words = blob ? 1 + (length + 7) / 8 : 0;
    uint64_t stalled = 0;
    if (process.last_id == UINT32_MAX || !weft_make_room(ring, 2 + count + blob_words, true, &stalled))
        return 0;
    args[0] = ++process.last_id;
    uint64_t *at = ring->shared->words + (ring->head & ring->mask);
    at[0] = weft_header(kind, count, 0, 0) | (blob ? WEFT_HAS_BLOB : 0);
    at[1] = 0;
    memcpy(at + 2, args, count * sizeof *args);
    if (blob) {
        at[2 + count] = length;
        memcpy(at + 3 + count, blob, length);
    }
    ring->head += 2 + count + blob_words;
    atomic_store_explicit(&ring->shared->head, ring->head, memory_order_release);
    return process.last_id;
}

static struct weft_ring *take_ring(void) {
    struct weft_ring *ring = atomic_load(&process.free_rings);
    while (ring && !atomic_compare_exchange_weak(&process.free_rings, &ring, ring->next_free))
        ;
    if (ring)
        return ring;
    if (!process.spare && !(process.spare = weft_allocate(sizeof *ring)))
        return NULL;
    if (!share_ring(process.spare, weft_settings.ring_bytes, WEFT_RING, ""))
        return NULL;
    ring = process.spare;
    process.spare = NULL;
    ring->next = process.rings;
    return process.rings = ring;
}

struct weft_ring *weft_adopt_ring(void) {
    if (!weft_lock())
        return NULL;
    struct weft_ring *ring = take_ring();
    weft_unlock();
    if (!ring)
        return NULL;
    ring->new_thread = (uint64_t)syscall(SYS_gettid);
    atomic_store(&ring->limit, 0);
    pthread_setspecific(exit_key, (void *)1);
    return weft_self.ring = ring;
}

static void on_thread_exit(void *round) {
    /* Runtimes raise events from destructors of their own, so go after those.
     * The very last round is left to sanitizers, which tear the thread down. */
    if ((uintptr_t)round < PTHREAD_DESTRUCTOR_ITERATIONS - 1) {
        pthread_setspecific(exit_key, (void *)((uintptr_t)round + 1));
        return;
    }
    struct weft_ring *ring = weft_self.ring;
    if (!ring || weft_self.busy || !weft_enter())
        return;
    if (weft_reserve_slow(2))
        weft_put(ring, weft_header(WEFT_KIND_TRACK_END, 0, 0, 0), weft_ticks(), 0, NULL);
    weft_self.ring = NULL;
    ring->next_free = atomic_load(&process.free_rings);
    while (!atomic_compare_exchange_weak(&process.free_rings, &ring->next_free, ring))
        ;
    weft_leave();
}

/* False when a signal handler forks while its thread is inside the runtime, or the lock is abandoned. */
static __thread bool locked_for_fork __attribute__((tls_model("initial-exec")));

static void before_fork(void) {
    locked_for_fork = !weft_self.busy && weft_enter();
    if (locked_for_fork && !(locked_for_fork = weft_take_lock()))
        weft_leave();
}

static void after_fork(void) {
    if (locked_for_fork) {
        weft_unlock();
        weft_leave();
    }
}

static void in_child(void) {
    int error = errno;
    for (struct weft_ring *ring = process.rings; ring; ring = ring->next)
        weft_disown_ring(ring);
    if (atomic_load(&process.attached))
        weft_disown_ring(&process.definitions);
    atomic_fetch_add(&weft_epoch, process.last_id);
    memset(&process, 0, sizeof process);
    weft_self.ring = NULL;
    weft_forget_modules();
    weft_forget_interned();
    weft_forget_patience();
    weft_forget_lock();
    if (locked_for_fork)
        weft_leave();
    errno = error;
}

static void start_once(void) {
    enabled = weft_find_recorder(&weft_settings) && pthread_key_create(&exit_key, on_thread_exit) == 0 &&
              pthread_atfork(before_fork, after_fork, in_child) == 0;
    weft_use_counter = weft_settings.use_counter;
}

bool weft_start(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_once);
    return enabled;
}
