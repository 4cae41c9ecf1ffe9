/* A library whose run submits a kernel that has no place of its own, for which the probe takes
 * the stack. Without LINE, it is the little of libsycl.so that this needs: real libraries
 * take ten seconds each to build. */
#include <stddef.h>

void submit(void);

#ifdef LINE
#line LINE
void *run(void *unused) { submit(); return unused; }
#else
#include "../../../../internal/source/dispatcher/native/xpti.h"

xpti_result xptiInitialize(const char *, uint32_t, uint32_t, const char *);
void *xptiMakeEvent(const char *, struct xpti_payload *, uint16_t, int, uint64_t *);
xpti_result xptiNotifySubscribers(uint8_t, uint16_t, void *, void *, uint64_t, const void *);

void submit(void) {
    struct xpti_payload place = {.name = "_ZTS6Kernel", .flags = XPTI_HAS_NAME};
    uint64_t instance;
    xptiInitialize("sycl", 1, 0, "1");
    void *event = xptiMakeEvent("", &place, XPTI_ALGORITHM, XPTI_ACTIVE, &instance);
    xptiNotifySubscribers(xptiRegisterStream("sycl"), XPTI_NODE_CREATE, NULL, event, instance, "command_group_node");
}
#endif
