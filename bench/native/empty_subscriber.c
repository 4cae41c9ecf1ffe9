/* An XPTI subscriber that hears every type of SYCL's streams, and does nothing. */
#include <stdint.h>
#include <string.h>

uint8_t xptiRegisterStream(const char *name);
int32_t xptiRegisterCallback(uint8_t stream, uint16_t type, void (*callback)(void));

static void nothing(void) {}

void xptiTraceInit(unsigned major, unsigned minor, const char *version, const char *stream) {
    (void)major, (void)minor, (void)version;
    for (uint16_t type = 0; type < 128 && strncmp(stream, "sycl", 4) == 0; type++)
        xptiRegisterCallback(xptiRegisterStream(stream), type, nothing);
}

void xptiTraceFinish(const char *stream) { (void)stream; }
