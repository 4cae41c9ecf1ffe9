/* The producer's side of a ring: making one, and what happens when it fills.
 * internal/capture/ring states the protocol's invariants. In addition:
 *
 *  1. limit is the nearest of the ring's end, the end of the free space, and
 *     the point at which the ring is half full, where the recorder is woken.
 *     Setting it to 0 brings the next event here.
 *  2. Every event is either written or added to shared->lost. The next record
 *     is preceded by one with that total, which marks where the loss lies.
 *  3. A thread waits only while the recorder's heartbeat goes on.
 *  4. The program may have overwritten anything in shared memory. A tail that
 *     cannot be true leaves no room, and a thread with no room vouches for its head.
 */
#include "compat.h"
#include "internal.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MIN_RING_BYTES = 4096 };

/* Naps double while they are short, and then grow by a quarter. Hundreds of threads
 * that kept to short ones would starve the recorder that they wait for. */
enum { FIRST_NAP_NS = 50 * 1000, SHORT_NAP_NS = 2 * 1000 * 1000, LONGEST_NAP_NS = 100 * 1000 * 1000 };

/* Under a limit on address space, a ring takes no more than this part of it. */
enum { PARTS_OF_LIMIT = 1024 };

static const uint64_t CANARY = UINT64_C(0x57ef7ca9a271b12d); /* as in internal/capture/ring */

/* The heartbeat at which some thread ran out of patience. */
static _Atomic uint64_t stopped_at = WEFT_CLOSED;

void weft_forget_patience(void) { atomic_store(&stopped_at, WEFT_CLOSED); }

static size_t mapped_size(const struct weft_ring *ring) {
    return sizeof(struct weft_shared) + (ring->mask + 1) * sizeof(uint64_t);
}

static int map_exactly(struct weft_ring *ring) {
    /* Passing the limit on file size would raise SIGXFSZ in the program. */
    struct rlimit file_size;
    if (getrlimit(RLIMIT_FSIZE, &file_size) == 0 && mapped_size(ring) > file_size.rlim_cur)
        return -1;
    int fd = create_memory_file("weft-ring", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0)
        return -1;
    if (ftruncate(fd, (off_t)mapped_size(ring)) == 0 && fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) == 0 &&
        (ring->shared = mmap(NULL, mapped_size(ring), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)) != MAP_FAILED)
        return fd;
    close(fd);
    return -1;
}

int weft_map_ring(struct weft_ring *ring, size_t bytes) {
    struct rlimit space;
    if (getrlimit(RLIMIT_AS, &space) == 0)
        while (bytes > MIN_RING_BYTES && bytes > space.rlim_cur / PARTS_OF_LIMIT)
            bytes /= 2;
    for (; bytes >= MIN_RING_BYTES; bytes /= 2) {
        ring->mask = bytes / sizeof(uint64_t) - 1;
        int fd = map_exactly(ring);
        if (fd >= 0) {
            atomic_store(&ring->shared->canary, CANARY);
            return fd;
        }
    }
    return -1;
}

void weft_unmap_ring(struct weft_ring *ring) { munmap(ring->shared, mapped_size(ring)); }

/* Puts private memory where the parent's ring was. Unmapping it would crash a
 * write that a signal handler interrupted in order to fork. */
void weft_disown_ring(struct weft_ring *ring) {
    (void)mmap(ring->shared, mapped_size(ring), PROT_READ | PROT_WRITE,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0);
}

static uint64_t load_tail(const struct weft_ring *ring) {
    return atomic_load_explicit(&ring->shared->tail, memory_order_acquire);
}

static bool fits(const struct weft_ring *ring, uint64_t tail, uint64_t words) {
    return words <= ring->mask + 1 && ring->head - tail <= ring->mask + 1 - words;
}

/* Reports whether there is room by the tail that it leaves in *tail. */
static bool has_room(const struct weft_ring *ring, uint64_t words, uint64_t *tail) {
    if (fits(ring, *tail = load_tail(ring), words))
        return true;
    atomic_store_explicit(&ring->shared->head, ring->head, memory_order_release);
    atomic_store_explicit(&ring->shared->vouched, ring->head ^ CANARY, memory_order_release);
    return false;
}

uint64_t weft_nap(long nanoseconds) {
    struct timespec left = {0, 0};
    nanosleep(&(struct timespec){.tv_nsec = nanoseconds}, &left);
    return (uint64_t)(left.tv_nsec < nanoseconds ? nanoseconds - left.tv_nsec : 0);
}

static bool wait_for_room(const struct weft_ring *ring, uint64_t words, uint64_t *tail, uint64_t *stalled) {
    uint64_t beat = weft_heartbeat(), silent_ns = 0;
    if (beat == atomic_load(&stopped_at))
        return false;
    uint64_t start = weft_monotonic_ns();
    bool room;
    for (long nap = FIRST_NAP_NS; !(room = has_room(ring, words, tail)) && beat != WEFT_CLOSED;) {
        if (silent_ns >= WEFT_PATIENCE_NS) {
            atomic_store(&stopped_at, beat);
            break;
        }
        uint64_t slept = weft_nap(nap), latest = weft_heartbeat();
        weft_show_progress();
        silent_ns = latest == beat ? silent_ns + slept : 0;
        beat = latest;
        if (nap < LONGEST_NAP_NS)
            nap += nap < SHORT_NAP_NS ? nap : nap / 4;
    }
    *stalled += weft_monotonic_ns() - start;
    return room;
}

static uint64_t least(uint64_t a, uint64_t b) { return a < b ? a : b; }

bool weft_make_room(struct weft_ring *ring, size_t words, bool may_wait, uint64_t *stalled) {
    uint64_t size = ring->mask + 1, tail = load_tail(ring);
    uint64_t to_end = size - (ring->head & ring->mask);
    uint64_t skipped = words > to_end ? to_end : 0;
    if (words > size / 2)
        return false;
    if (!fits(ring, tail, size / 2 + skipped + words) && ring->woken_at != tail + 1) {
        ring->woken_at = tail + 1;
        weft_wake_recorder();
    }
    if (!has_room(ring, skipped + words, &tail) && !(may_wait && wait_for_room(ring, skipped + words, &tail, stalled)))
        return false;
    if (skipped) {
        ring->shared->words[ring->head & ring->mask] = WEFT_KIND_WRAP;
        ring->head += skipped;
    }
    /* Once the recorder has been woken, look again every eighth of a ring. */
    uint64_t next_look = fits(ring, tail, size / 2 + words) ? tail + size / 2 : ring->head + size / 8;
    atomic_store_explicit(&ring->limit, least(least(next_look, tail + size), (ring->head | ring->mask) + 1),
                          memory_order_relaxed);
    return true;
}

static void put_mark(struct weft_ring *ring, unsigned kind, uint64_t ticks, uint64_t value) {
    weft_put(ring, weft_header(kind, 1, 0, 0), ticks, 1, &value);
}

static struct weft_ring *reserve(size_t words) {
    enum { MARK_WORDS = 3 * 3 };
    struct weft_ring *ring = weft_self.ring ? weft_self.ring : weft_adopt_ring();
    uint64_t stalled = 0;
    if (!ring || !weft_make_room(ring, words + MARK_WORDS, !weft_settings.drop_when_full, &stalled))
        return NULL;
    if (ring->new_thread)
        put_mark(ring, WEFT_KIND_TRACK_START, weft_ticks(), ring->new_thread);
    ring->new_thread = 0;
    uint64_t lost = atomic_load(&ring->shared->lost);
    if (lost != ring->lost_marked)
        put_mark(ring, WEFT_KIND_LOST, 0, lost);
    ring->lost_marked = lost;
    if (stalled)
        put_mark(ring, WEFT_KIND_STALL, weft_ticks(), stalled);
    return ring;
}

struct weft_ring *weft_reserve_slow(size_t words) {
    struct weft_shield shield = weft_raise_shield();
    struct weft_ring *ring = reserve(words);
    weft_lower_shield(shield);
    return ring;
}

void weft_write_bytes(uint64_t header, const void *bytes, size_t length) {
    size_t words = 3 + (length + 7) / 8;
    struct weft_ring *ring = weft_reserve(words);
    if (!ring) {
        weft_lose();
        return;
    }
    uint64_t *at = ring->shared->words + (ring->head & ring->mask);
    at[0] = header | WEFT_HAS_BLOB;
    at[1] = weft_ticks();
    at[2] = length;
    memcpy(at + 3, bytes, length);
    weft_prefetch(at, words);
    atomic_store_explicit(&ring->shared->head, ring->head += words, memory_order_release);
}
