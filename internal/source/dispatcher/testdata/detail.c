/* Prints the detail levels of streams through a dispatcher's life. */
#include "../native/xpti.h"

#include <stdio.h>

void xptiFrameworkInitialize(void);
void xptiFrameworkFinalize(void);
xpti_result xptiInitialize(const char *stream, uint32_t major, uint32_t minor, const char *version);
void xptiFinalize(const char *stream);
void xptiReset(void);
xpti_detail xptiGetEffectiveStreamDetailLevel(uint8_t stream);

static void print(const char *when, const char *stream) {
    printf("%s=%d\n", when, xptiGetEffectiveStreamDetailLevel(xptiRegisterStream(stream)));
}

int main(void) {
    xptiFrameworkInitialize();
    print("registered", "solver");
    xptiInitialize("solver", 1, 0, "1");
    print("announced", "solver");
    print("framework", "xpti.framework");
    xptiInitialize("other", 1, 0, "1");
    print("other", "other");
    printf("invalid=%d\n", xptiGetEffectiveStreamDetailLevel(UINT8_MAX));
    xptiFinalize("solver");
    print("finalised", "solver");
    xptiReset();
    print("reset", "solver");
    xptiInitialize("solver", 1, 0, "1");
    print("again", "solver");
    xptiFrameworkFinalize();
    xptiFrameworkInitialize();
    print("restarted", "solver");
}
