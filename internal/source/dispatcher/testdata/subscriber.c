/* Prints what it is told of streams. Its constructor calls the dispatcher that is loading it. */
#include "../native/xpti.h"

#include <stdio.h>

bool xptiTraceEnabled(void);

__attribute__((constructor)) static void call_back(void) {
    xptiTraceEnabled();
    xptiRegisterStream(NAME);
}

void xptiTraceInit(unsigned major, unsigned minor, const char *version, const char *stream) {
    printf(NAME " init %s %u.%u %s\n", stream, major, minor, version);
}

#ifndef INCOMPLETE
void xptiTraceFinish(const char *stream) { printf(NAME " finish %s\n", stream); }
#endif
