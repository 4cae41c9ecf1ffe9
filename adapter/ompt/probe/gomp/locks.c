/* Mutual exclusion. A release is recorded after it, so as not to lengthen the hold. */
#include "gomp.h"

/* ompt_mutex_t. The number after a lock's is that of a test of it. */
enum { MUTEX_LOCK = 1, MUTEX_NEST_LOCK = 3, MUTEX_CRITICAL = 5, MUTEX_ATOMIC, MUTEX_ORDERED };

struct mutex {
    uint64_t kind, id;
};

static struct mutex mutex_of(struct gomp_call call, const void *lock) {
    const struct gomp_binding *entries = call.binding->runtime->bindings;
    switch (call.binding->variant) {
    case SIMPLE:
        return (struct mutex){MUTEX_LOCK, (uintptr_t)lock};
    case NESTABLE:
        return (struct mutex){MUTEX_NEST_LOCK, (uintptr_t)lock};
    case OF_ORDERED: /* one for each team */
        return (struct mutex){MUTEX_ORDERED, gomp_place.region + 1};
    case OF_ATOMIC: /* one for each runtime, as is the critical section with no name */
        return (struct mutex){MUTEX_ATOMIC, (uintptr_t)entries[ENTRY_GOMP_atomic_start].real};
    default:
        return (struct mutex){MUTEX_CRITICAL, lock ? (uintptr_t)lock : (uintptr_t)entries[ENTRY_GOMP_critical_start].real};
    }
}

/* libgomp ignores hints, and has one implementation. */
static void record_attempt(unsigned kind, struct mutex mutex, const void *site) {
    gomp_record(LOCKS, kind, site, mutex.kind, mutex.id, 0, 0);
}

static void record_change(unsigned kind, struct mutex mutex) { gomp_record_quickly(LOCKS, kind, mutex.kind, mutex.id); }

#define ACQUIRES(tracer, lock)                             \
    TRACER(tracer) {                                       \
        struct mutex mutex = mutex_of(call, lock);         \
        record_attempt(MUTEX_ACQUIRE, mutex, call.caller); \
        PASS_ON(tracer);                                   \
        record_change(MUTEX_ACQUIRED, mutex);              \
    }

#define RELEASES(tracer, lock)                                    \
    TRACER(tracer) {                                              \
        PASS_ON(tracer);                                          \
        record_change(MUTEX_RELEASED, mutex_of(call, lock));      \
    }

ACQUIRES(mutex_start, NULL)
RELEASES(mutex_end, NULL)
ACQUIRES(named_start, name)
RELEASES(named_end, name)
ACQUIRES(lock_set, lock)
RELEASES(lock_unset, lock)

TRACER(lock_test) {
    struct mutex mutex = mutex_of(call, lock);
    record_attempt(MUTEX_ACQUIRE, (struct mutex){mutex.kind + 1, mutex.id}, call.caller);
    int acquired = PASS_ON(lock_test);
    if (acquired)
        record_change(MUTEX_ACQUIRED, mutex);
    return acquired;
}

TRACER(lock_init) {
    PASS_ON(lock_init);
    record_attempt(LOCK_INIT, mutex_of(call, lock), call.caller);
}

TRACER(lock_destroy) {
    struct mutex mutex = mutex_of(call, lock);
    gomp_record(LOCKS, LOCK_DESTROY, call.caller, mutex.kind, mutex.id);
    PASS_ON(lock_destroy);
}
