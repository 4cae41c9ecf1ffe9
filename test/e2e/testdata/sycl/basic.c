/* A subscriber that asks for the basic detail level, as Intel's PTI does, and says when it
 * hears a node. SUFFIX is "" for the plain streams, or ".debug". */
#include "../../../../internal/source/dispatcher/native/xpti.h"

#include <stdio.h>
#include <string.h>

static void hear(uint16_t type, struct xpti_event *parent, struct xpti_event *event, uint64_t instance, const void *data) {
    (void)parent, (void)event, (void)instance, (void)data;
    if (type == XPTI_NODE_CREATE)
        puts("heard a node");
}

void xptiTraceInit(unsigned major, unsigned minor, const char *version, const char *stream) {
    (void)major, (void)minor, (void)version;
    if (strcmp(stream, "sycl" SUFFIX) == 0)
        xptiRegisterCallback(xptiRegisterStream(stream), XPTI_NODE_CREATE, hear);
    if (strcmp(stream, "ur.call" SUFFIX) == 0)
        xptiRegisterCallback(xptiRegisterStream(stream), XPTI_CALL_BEGIN, hear);
}

void xptiTraceFinish(const char *stream) { (void)stream; }

bool xptiQuerySubscriberStreamDetailLevel(const char *stream, xpti_detail *level) {
    (void)stream;
    *level = XPTI_DETAIL_BASIC;
    return true;
}
