/* A subscriber that registers with the dispatcher that it is linked against. */
#include "../native/xpti.h"

#include <stdio.h>

static void hear(uint16_t type, struct xpti_event *parent, struct xpti_event *event, uint64_t instance, const void *text) {
    (void)type, (void)parent, (void)event, (void)instance;
    printf("heard %s\n", (const char *)text);
}

void xptiTraceInit(unsigned major, unsigned minor, const char *version, const char *stream) {
    (void)major, (void)minor, (void)version;
    xptiRegisterCallback(xptiRegisterStream(stream), XPTI_DIAGNOSTICS, hear);
}

void xptiTraceFinish(const char *stream) { (void)stream; }
