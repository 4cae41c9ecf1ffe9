/* The life of a traced process and its threads: attaching, rings, fork.
 *
 * Invariants:
 *
 *  1. One lock guards the ring of definitions, the lists of rings, the arena
 *     and every change to the tables. It is taken only with weft_self.busy set.
 *  2. A process attaches at its first event, so one that has none costs nothing.
 *  3. The child of a fork shares nothing with its parent. It forgets every ring
 *     and ID, and attaches as a process of its own.
 *  4. A ring belongs to one thread at a time, and passes to a new thread when
 *     that one exits. So memory follows the live threads.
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

__thread struct weft_self weft_self __attribute__((tls_model("initial-exec")));
bool weft_use_counter;
struct weft_settings weft_settings;

static bool enabled;
static pthread_key_t exit_key;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool recorder_gone;

static struct {
    struct weft_ring definitions;
    _Atomic(struct weft_shared *) attached; /* the memory of definitions, once sent */
    _Atomic uint64_t lost_unattached;
    struct weft_ring *rings, *free_rings;
    uint32_t last_id;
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

static bool send_to_recorder(enum weft_message kind, int fd, const char *text) {
    enum weft_outcome outcome = weft_send(kind, 0, fd, text);
    if (outcome == WEFT_RECORDER_GONE)
        atomic_store(&recorder_gone, true);
    return outcome == WEFT_SENT;
}

void weft_wake_recorder(void) {
    if (weft_heartbeat() != WEFT_CLOSED)
        send_to_recorder(WEFT_WAKE, -1, "");
}

void weft_flush(void) {
    struct weft_shield shield = weft_raise_shield();
    send_to_recorder(WEFT_FLUSH, -1, "");
    weft_lower_shield(shield);
}

void weft_note(const char *text) {
    struct weft_shield shield = weft_raise_shield();
    send_to_recorder(WEFT_NOTE, -1, text);
    weft_lower_shield(shield);
}

uint64_t weft_heartbeat(void) {
    if (atomic_load(&recorder_gone))
        return WEFT_CLOSED;
    struct weft_shared *attached = atomic_load(&process.attached);
    return attached ? atomic_load(&attached->heartbeat) : 0;
}

static bool share_ring(struct weft_ring *ring, size_t bytes, enum weft_message kind, const char *text) {
    int fd = weft_map_ring(ring, bytes);
    if (fd < 0)
        return false;
    bool sent = send_to_recorder(kind, fd, text);
    close(fd);
    if (!sent)
        weft_unmap_ring(ring);
    return sent;
}

static void report_early_losses(void) {
    struct weft_shared *attached = atomic_load(&process.attached);
    if (attached)
        atomic_fetch_add(&attached->lost, atomic_exchange(&process.lost_unattached, 0));
}

bool weft_lock(void) {
    if (weft_heartbeat() == WEFT_CLOSED)
        return false;
    pthread_mutex_lock(&lock);
    if (atomic_load(&process.attached))
        return true;
    if (!share_ring(&process.definitions, DEFINITIONS_BYTES, WEFT_PROCESS, weft_greeting())) {
        pthread_mutex_unlock(&lock);
        return false;
    }
    atomic_store(&process.attached, process.definitions.shared);
    report_early_losses();
    return true;
}

void weft_unlock(void) { pthread_mutex_unlock(&lock); }

void weft_lose(void) {
    struct weft_ring *ring = weft_self.ring;
    if (!ring) {
        atomic_fetch_add(&process.lost_unattached, 1);
        report_early_losses();
        return;
    }
    atomic_fetch_add(&ring->shared->lost, 1);
    atomic_store_explicit(&ring->limit, 0, memory_order_relaxed);
}

void *weft_allocate(size_t size) {
    static char *next;
    static size_t left;
    size = (size + CACHE_LINE - 1) & -(size_t)CACHE_LINE;
    if (size > left) {
        size_t chunk = size > ARENA_BYTES ? size : ARENA_BYTES;
        char *memory = mmap(NULL, chunk, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (memory == MAP_FAILED)
            return NULL;
        next = memory;
        left = chunk;
    }
    next += size;
    left -= size;
    return next - size;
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
    struct weft_ring *ring = process.free_rings;
    if (ring) {
        process.free_rings = ring->next_free;
        return ring;
    }
    static struct weft_ring *spare; /* so that failing again and again takes no memory */
    if (!spare && !(spare = weft_allocate(sizeof *spare)))
        return NULL;
    if (!share_ring(spare, weft_settings.ring_bytes, WEFT_RING, ""))
        return NULL;
    ring = spare;
    spare = NULL;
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
    pthread_mutex_lock(&lock);
    ring->next_free = process.free_rings;
    process.free_rings = ring;
    pthread_mutex_unlock(&lock);
    weft_leave();
}

/* False when a signal handler forks while its thread is inside the runtime. */
static __thread bool locked_for_fork __attribute__((tls_model("initial-exec")));

static void before_fork(void) {
    locked_for_fork = !weft_self.busy && weft_enter();
    if (locked_for_fork)
        pthread_mutex_lock(&lock);
}

static void after_fork(void) {
    if (locked_for_fork) {
        pthread_mutex_unlock(&lock);
        weft_leave();
    }
}

static void in_child(void) {
    int error = errno;
    for (struct weft_ring *ring = process.rings; ring; ring = ring->next)
        weft_disown_ring(ring);
    if (atomic_load(&process.attached))
        weft_disown_ring(&process.definitions);
    memset(&process, 0, sizeof process);
    weft_self.ring = NULL;
    weft_forget_modules();
    weft_forget_interned();
    pthread_mutex_init(&lock, NULL);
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
