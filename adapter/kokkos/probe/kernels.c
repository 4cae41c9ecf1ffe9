/* Kernels and fences: the callbacks whose speed counts. The user's tool is called
 * outside the span that weft records, and a fence of weft's inside it. */
#include "tool.h"

typedef void begin_function(const char *name, uint32_t device, uint64_t *id);
typedef void end_function(uint64_t id);

/* Set in the ID of a kernel whose end weft must wait for. */
#define AWAITED (UINT64_C(1) << 63)

/* Threads take IDs in batches, so that they share no counter. */
WEFT_INLINE uint64_t new_id(void) {
    enum { BATCH = 1 << 20 };
    static _Atomic uint64_t batches;
    if (!WEFT_LIKELY(kokkos_self.last_id % BATCH != 0))
        kokkos_self.last_id = atomic_fetch_add_explicit(&batches, 1, memory_order_relaxed) * BATCH;
    return ++kokkos_self.last_id;
}

/* Kokkos 3.6.00 shifts the backend by 17 bits, not 24. The releases that share its interface
 * version use those bits for a device's number, which is 0 where their backend is. */
WEFT_INLINE uint32_t backend_of(uint32_t device) {
    enum { SHIFT = 24, SHIFT_OF_3_6_00 = 17, INTERFACE_OF_3_6_00 = 20211015 };
    if (device >> SHIFT == 0 && kokkos_tool.version == INTERFACE_OF_3_6_00)
        return device >> SHIFT_OF_3_6_00;
    return device >> SHIFT;
}

/* A backend that weft does not know is taken to be asynchronous. */
WEFT_INLINE bool is_asynchronous(uint32_t device) {
    enum { SERIAL = 0, OPENMP = 1, THREADS = 6 };
    uint32_t backend = backend_of(device);
    return backend != SERIAL && backend != OPENMP && backend != THREADS;
}

/* Returns the timing of a kernel whose backend is asynchronous, and fences if that is
 * for weft to do. Regions too would show only launches without it. */
static uint64_t await_earlier_work(uint32_t device, uint64_t *awaited) {
    static atomic_flag said;
    uint64_t timing = ASYNCHRONOUS | (kokkos_tool.globally_fenced ? FENCED : 0);
    if (!(kokkos_tool.groups & (KERNELS | REGIONS | SECTIONS)))
        return timing;
    if (!kokkos_tool.globally_fenced && kokkos_tool.own_fence) {
        CALL_NESTED(kokkos_tool.own_fence, device); /* or that would count as this kernel's */
        timing |= FENCED;
        *awaited = AWAITED;
    }
    if (!(kokkos_tool.groups & KERNELS) && !atomic_flag_test_and_set(&said))
        weft_emit(TIMING_OF_UNRECORDED, NULL, WEFT_ARGS(timing));
    return timing;
}

WEFT_INLINE void begin(unsigned kind, unsigned group, begin_function *next, end_function *next_end, const char *name,
                       uint32_t device, uint64_t *id) {
    if (!WEFT_LIKELY(!kokkos_self.nested)) {
        CALL_NESTED(next, name, device, id);
        return;
    }
    bool recorded = kokkos_tool.groups & group;
    uint64_t timing = 0, awaited = 0;
    if (group == KERNELS && WEFT_LIKELY(!is_asynchronous(device)))
        timing = kokkos_tool.globally_fenced ? FENCED : 0;
    else if (group == KERNELS)
        timing = await_earlier_work(device, &awaited);
    uint64_t own_id;
    if (WEFT_LIKELY(!kokkos_tool.chained)) {
        own_id = new_id();
    } else {
        uint64_t their_id = 0;
        if (group == KERNELS) {
            FENCE_FOR(next);
            timing |= kokkos_tool.fences_for_next && next_end ? FENCED : 0;
        }
        CALL_NESTED(next, name, device, &their_id);
        own_id = kokkos_new_handle(their_id);
    }
    *id = own_id | awaited;
    if (!recorded || !weft_enter())
        return;
    uint32_t name_id = weft_name(name ? name : "");
    if (WEFT_LIKELY(name_id))
        weft_write(weft_header(kind, 2, 0, name_id), WEFT_ARGS(own_id, device | timing << 32 | kokkos_tool.version << 34));
    else
        weft_lose();
    weft_leave();
}

WEFT_INLINE void end(unsigned kind, unsigned group, end_function *next, uint64_t id) {
    if (!WEFT_LIKELY(!kokkos_self.nested)) {
        CALL_NESTED(next, id);
        return;
    }
    if (id & AWAITED)
        CALL_NESTED(kokkos_tool.own_fence, 0); /* it is global, whatever the device */
    else if (group == KERNELS)
        FENCE_FOR(next);
    id &= ~AWAITED;
    if (kokkos_tool.groups & group)
        weft_emit(LAUNCH_END, NULL, WEFT_ARGS(id, kind));
    if (!WEFT_LIKELY(!kokkos_tool.chained)) {
        uint64_t their_id = kokkos_their_id(id, true);
        CALL_NESTED(next, their_id);
    }
}

#define LAUNCH(what, kind, group)                                                                                      \
    void kokkosp_begin_##what(const char *name, uint32_t device, uint64_t *id) {                                       \
        begin(kind, group, kokkos_tool.next.begin_##what, kokkos_tool.next.end_##what, name, device, id);              \
    }                                                                                                                  \
    void kokkosp_end_##what(uint64_t id) { end(kind, group, kokkos_tool.next.end_##what, id); }

LAUNCH(parallel_for, FOR_BEGIN, KERNELS)
LAUNCH(parallel_reduce, REDUCE_BEGIN, KERNELS)
LAUNCH(parallel_scan, SCAN_BEGIN, KERNELS)
LAUNCH(fence, FENCE_BEGIN, FENCES)
