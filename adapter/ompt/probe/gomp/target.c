/* Offloading constructs, as the host sees them. libgomp does not show what they do with data. */
#include "gomp.h"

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

/* The body is not wrapped, since libgomp finds the device's code by its address. But it names
 * the construct. With no device it runs on this thread, as if in no region. */
#define RUN_TARGET(tracer, flags)                         \
    TRACER(tracer) {                                      \
        struct gomp_place outer = gomp_place;             \
        call.caller = ompt_site_of((const void *)body);   \
        begin_target(call, TARGET_REGION, device, flags); \
        gomp_place.runtime = call.binding->runtime;       \
        PASS_ON(tracer);                                  \
        end_target();                                     \
        gomp_place = outer;                               \
    }

RUN_TARGET(target, flags)
RUN_TARGET(old_target, 0)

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
