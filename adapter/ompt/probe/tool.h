/* What the files of the OMPT tool share. Each callback becomes a record, and
 * records.go lists their arguments. */
#ifndef WEFT_TOOL_H
#define WEFT_TOOL_H

#include "gomp/contract.h"
#include "omp_tools.h"
#include "records.h"
#include "weft_probe.h"

#pragma GCC visibility push(hidden)

/* The groups of events that the user can leave out, as in filter.go, and the one that is always recorded. */
enum { SYNC = 1, WORK = 2, CHUNKS = 4, TASKS = 8, LOCKS = 16, TARGET = 32, OTHER = 64, REGIONS = 128 };

/* Reports whether OpenMP is recorded at all, and if so sets ompt_groups. */
bool ompt_is_recorded(void);
extern unsigned ompt_groups;

extern atomic_bool ompt_paused;
extern bool ompt_is_libomp; /* LLVM's or Intel's */
extern ompt_set_callback_t ompt_register;
extern const struct gomp_router *const ompt_router; /* NULL without the preloaded library */

void ompt_subscribe_to_host(void);
void ompt_subscribe_to_devices(void);
void ompt_subscribe_to_device_life(void);
void ompt_flush_devices(void);
void ompt_forget_devices(void); /* after which a flush asks nothing of them */

/* Reports whether the runtime will call back. Built against LLVM's header, as a
 * test does, the compound literal has the compiler check the signature. */
#ifdef WEFT_CHECK_SIGNATURES
#define CHECKED(type, function) (ompt_##type##_t){function}
#else
#define CHECKED(type, function) function
#endif
#define SUBSCRIBE_AS(event, type, callback) \
    (ompt_register(ompt_callback_##event, (ompt_callback_t)CHECKED(callback_##type, callback)) > ompt_set_never)
#define SUBSCRIBE(event) SUBSCRIBE_AS(event, event, on_##event)

/* The runtime copies ompt_data_t and reuses its addresses, so only a value that
 * is stored in one identifies anything. Threads take IDs in batches, to keep off
 * each other's cache lines. */
extern _Atomic uint64_t ompt_id_batches;
extern __thread uint64_t ompt_last_id __attribute__((tls_model("initial-exec")));

WEFT_INLINE uint64_t new_id(void) {
    enum { BATCH = 1 << 16 };
    if (ompt_last_id % BATCH == 0)
        ompt_last_id = atomic_fetch_add_explicit(&ompt_id_batches, 1, memory_order_relaxed) * BATCH;
    return ++ompt_last_id;
}

WEFT_INLINE uint64_t id_of(const ompt_data_t *data) { return data ? data->value : 0; }

WEFT_INLINE bool recording(void) { return !atomic_load_explicit(&ompt_paused, memory_order_relaxed); }

WEFT_INLINE void emit(unsigned kind, const void *code, size_t count, const uint64_t *args) {
    if (WEFT_LIKELY(recording()))
        weft_emit(kind, code, count, args);
}

/* A site is a return address, which stands for the byte before it. */
WEFT_INLINE const void *ompt_site_of(const void *function) { return (const char *)function + 1; }

/* Is WEFT_ARGS, after a first argument that the two functions below fill in. */
#define ID_AND(...) sizeof((uint64_t[]){0, __VA_ARGS__}) / sizeof(uint64_t), (uint64_t[]) { 0, __VA_ARGS__ }

/* Records a region or task that gcc built, with the site of its body in place of args[0]. */
void ompt_emit_outlined(unsigned kind, struct gomp_outlined code, size_t count, uint64_t *args);

/* Records an event, even during a pause, with the ID of text in place of args[0]. */
void ompt_emit_text(unsigned kind, const void *code, const char *text, size_t length, size_t count, uint64_t *args);

#define TEXT_AND(text, length, ...) text, length, ID_AND(__VA_ARGS__)

#pragma GCC visibility pop
#endif
