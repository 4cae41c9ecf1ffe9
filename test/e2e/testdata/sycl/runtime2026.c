/* Stands in for oneAPI 2026's SYCL runtime: metadata follows the
 * detail level, and notifications move to a debug stream once anyone listens there.
 * It prints the level, submits one kernel, and makes one call of the Unified Runtime.
 * With an argument it keeps to the normal level, as do releases that have no levels. */
#include "../../../../adapter/sycl/probe/abi.h"
#include "../../../../internal/source/dispatcher/native/xpti.h"

#include <stdio.h>

void xptiFrameworkInitialize(void);
xpti_result xptiInitialize(const char *stream, uint32_t major, uint32_t minor, const char *version);
xpti_detail xptiGetEffectiveStreamDetailLevel(uint8_t stream);
struct xpti_event *xptiMakeEvent(const char *name, struct xpti_payload *place, uint16_t kind, int activity, uint64_t *instance);
int32_t xptiRegisterObject(const char *data, size_t size, uint8_t type);
xpti_result xptiAddMetadata(struct xpti_event *event, const char *key, int32_t object);
xpti_result xptiNotifySubscribers(uint8_t stream, uint16_t type, struct xpti_event *parent, struct xpti_event *event,
                                  uint64_t instance, const void *user_data);

/* Announces both streams, and returns the one to notify on. */
static uint8_t announce(const char *plain, const char *debug) {
    xptiInitialize(plain, 9, 0, "9.0");
    xptiInitialize(debug, 9, 0, "9.0");
    return xptiRegisterStream(xptiCheckTraceEnabled(xptiRegisterStream(debug), XPTI_ANY_TYPE) ? debug : plain);
}

static void add(struct xpti_event *event, const char *key, const void *data, size_t size, enum xpti_object_type type) {
    xptiAddMetadata(event, key, xptiRegisterObject(data, size, type));
}

static void submit(uint8_t stream, xpti_detail level) {
    static const char name[] = "typeinfo name for demo::fill_in";
    struct xpti_payload place = {.name = name, .flags = XPTI_HAS_NAME};
    uint64_t instance;
    struct xpti_event *event = xptiMakeEvent("", &place, XPTI_ALGORITHM, XPTI_ACTIVE, &instance);
    add(event, "kernel_name", name, sizeof name - 1, XPTI_STRING);
    if (level >= XPTI_DETAIL_NORMAL)
        add(event, "sycl_device", &(size_t){1}, sizeof(size_t), XPTI_UNSIGNED);
    if (level >= XPTI_DETAIL_VERBOSE) {
        const size_t ranges[10] = {64, 2, 1};
        add(event, "from_source", &(bool){false}, sizeof(bool), XPTI_BOOLEAN);
        add(event, "enqueue_kernel_data", ranges, sizeof ranges, XPTI_BINARY);
    }
    xptiNotifySubscribers(stream, XPTI_NODE_CREATE, NULL, event, instance, "command_group_node");
}

int main(int argc, char **argv) {
    (void)argv;
    xptiFrameworkInitialize();
    uint8_t commands = announce("sycl", "sycl.debug");
    uint8_t calls = announce("ur.call", "ur.call.debug");
    xpti_detail level = xptiGetEffectiveStreamDetailLevel(xptiRegisterStream("sycl"));
    printf("level %d, diverted %d\n", level, commands != xptiRegisterStream("sycl"));
    submit(commands, argc > 1 ? XPTI_DETAIL_NORMAL : level);
    struct sycl_call call = {.function_name = "urQueueFlush"};
    xptiNotifySubscribers(calls, XPTI_CALL_BEGIN, NULL, NULL, 1, &call);
    xptiNotifySubscribers(calls, XPTI_CALL_END, NULL, NULL, 1, &call);
}
