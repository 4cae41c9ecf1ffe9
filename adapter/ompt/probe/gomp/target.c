/* Offloading constructs, as the host sees them. libgomp does not show what they do with data. */
#include "gomp.h"

#include <stdlib.h>

enum { TARGET_REGION = 1, TARGET_ENTER_DATA, TARGET_EXIT_DATA, TARGET_UPDATE, TARGET_NOWAIT = 8 }; /* ompt_target_t */
enum { DEFAULT_DEVICE = -1, HAS_NOWAIT = 1, EXITS_DATA = 2 };                                      /* libgomp's */

static void begin_target(struct gomp_call call, unsigned kind, int device, unsigned flags) {
    if (device == DEFAULT_DEVICE)
        device = call.binding->runtime->ask.omp_get_default_device();
    if (flags & HAS_NOWAIT)
        kind += TARGET_NOWAIT;
    gomp_record(TARGET, TARGET_BEGIN, call.caller, new_id(), kind, (uint64_t)device);
}

static void end_target(void) { gomp_record(TARGET, TARGET_END, NULL); }

/* A body is not wrapped, since libgomp finds a device's code by its address. But it names the
 * construct. With no device it runs on this thread, as if in no region. */
#define RUN_TARGET(tracer, flags)                                                                   \
    do {                                                                                            \
        struct gomp_place outer = gomp_place;                                                       \
        begin_target((struct gomp_call){call.binding, ompt_site_of((const void *)body)}, TARGET_REGION, device, flags); \
        gomp_place = (struct gomp_place){.runtime = call.binding->runtime, .task = outer.task};     \
        PASS_ON(tracer);                                                                            \
        end_target();                                                                               \
        gomp_place = outer;                                                                         \
    } while (0)

TRACER(old_target) { RUN_TARGET(old_target, 0); }

/* Where there is no device, a target nowait is a task of the host, and its body can be wrapped.
 * What the wrapper needs goes before the program's items, as values that libgomp only copies. */
enum { WORD_BODY, WORD_BINDING, WORD_TASK, WORD_DEVICE, WORDS };

static void run_target_task(void *items) {
    void **words = items;
    gomp_body_t *body = (gomp_body_t *)words[WORD_BODY];
    struct gomp_call call = {words[WORD_BINDING], ompt_site_of(words[WORD_BODY])};
    struct gomp_place outer = gomp_begin_target_task((uintptr_t)words[WORD_TASK]);
    gomp_place.runtime = call.binding->runtime;
    begin_target(call, TARGET_REGION, (int)(intptr_t)words[WORD_DEVICE], HAS_NOWAIT);
    body(words + WORDS);
    end_target();
    gomp_end_target_task(outer);
}

static void *after_words(const void *items, size_t count, size_t size) {
    char *longer = gomp_allocate((WORDS + count) * size);
    memset(longer, 0, WORDS * size);
    if (count > 0)
        memcpy(longer + WORDS * size, items, count * size);
    return longer;
}

TRACER(target) {
    enum { MAP_VALUE = 13 }; /* libgomp's kind of item for a firstprivate integer */
    if (!(flags & HAS_NOWAIT) || call.binding->runtime->ask.omp_get_num_devices() > 0) {
        RUN_TARGET(target, flags);
        return;
    }
    addresses = after_words(addresses, count, sizeof *addresses);
    sizes = after_words(sizes, count, sizeof *sizes);
    kinds = after_words(kinds, count, sizeof(uint16_t));
    count += WORDS;
    for (size_t i = 0; i < WORDS; i++)
        ((uint16_t *)kinds)[i] = MAP_VALUE;
    addresses[WORD_BODY] = (void *)body;
    addresses[WORD_BINDING] = (void *)call.binding;
    addresses[WORD_TASK] = (void *)(uintptr_t)gomp_create_target_task((struct gomp_outlined){(const void *)body, call.caller}, depend);
    addresses[WORD_DEVICE] = (void *)(intptr_t)device;
    body = run_target_task;
    PASS_ON(target);
    free(addresses);
    free(sizes);
    free(kinds);
}

TRACER(target_move) {
    unsigned kind = flags & EXITS_DATA ? TARGET_EXIT_DATA : TARGET_ENTER_DATA;
    begin_target(call, call.binding->variant == UPDATE ? TARGET_UPDATE : kind, device, flags);
    PASS_ON(target_move);
    end_target();
}

/* The end of a target data construct names no device. These are those of the innermost four. */
static __thread uint64_t data_devices __attribute__((tls_model("initial-exec")));
enum { DEVICE_BITS = 16 };

static void push_device(int device) { data_devices = data_devices << DEVICE_BITS | (uint16_t)device; }

TRACER(target_data) {
    push_device(device);
    begin_target(call, TARGET_ENTER_DATA, device, 0);
    PASS_ON(target_data);
    end_target();
}

TRACER(old_target_data) {
    bool updates = call.binding->variant == UPDATE;
    if (!updates)
        push_device(device);
    begin_target(call, updates ? TARGET_UPDATE : TARGET_ENTER_DATA, device, 0);
    PASS_ON(old_target_data);
    end_target();
}

TRACER(target_end_data) {
    begin_target(call, TARGET_EXIT_DATA, (int16_t)data_devices, 0);
    data_devices >>= DEVICE_BITS;
    PASS_ON(target_end_data);
    end_target();
}
