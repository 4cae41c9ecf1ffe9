/* Asks for the detail level LEVEL on the stream "solver", and returns RESULT. Without
 * LEVEL it is a subscriber from before oneAPI 2026. */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

void xptiTraceInit(unsigned major, unsigned minor, const char *version, const char *stream) {
    printf("init %s %u.%u %s\n", stream, major, minor, version);
}

void xptiTraceFinish(const char *stream) { (void)stream; }

#ifdef LEVEL
bool xptiQuerySubscriberStreamDetailLevel(const char *stream, uint8_t *level) {
    printf("asked %s %d\n", stream, *level);
    if (strcmp(stream, "solver") == 0)
        *level = LEVEL;
    return RESULT;
}
#endif
