/* The runtime's one lock. A signal handler may exit or jump away while its thread
 * holds it, so a thread waits only while there are signs of progress. */
#include "internal.h"

#include <pthread.h>

enum { TRY_NS = 100 * 1000 * 1000, SECOND_NS = 1000 * 1000 * 1000 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static _Atomic uint32_t progress;
static atomic_bool abandoned; /* so that patience runs out only once */

void weft_show_progress(void) { atomic_store_explicit(&progress, atomic_load(&progress) + 1, memory_order_relaxed); }

bool weft_take_lock(void) {
    bool taken = pthread_mutex_trylock(&mutex) == 0;
    for (uint64_t waited = 0; !taken && waited < WEFT_PATIENCE_NS && !atomic_load(&abandoned);) {
        uint32_t before = atomic_load(&progress);
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_sec += (until.tv_nsec + TRY_NS) / SECOND_NS;
        until.tv_nsec = (until.tv_nsec + TRY_NS) % SECOND_NS;
        taken = pthread_mutex_timedlock(&mutex, &until) == 0;
        waited = atomic_load(&progress) == before ? waited + TRY_NS : 0;
    }
    atomic_store_explicit(&abandoned, !taken, memory_order_relaxed);
    if (taken)
        weft_show_progress();
    return taken;
}

void weft_unlock(void) { pthread_mutex_unlock(&mutex); }

void weft_forget_lock(void) {
    pthread_mutex_init(&mutex, NULL);
    atomic_store(&abandoned, false);
}
