/* Runs the steps that parity_test.go describes on the dispatcher, and prints an answer to each. */
#include "../native/xpti.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

uint32_t xptiRegisterString(const char *, char **);
int32_t xptiRegisterObject(const char *, size_t, uint8_t);
struct xpti_event *xptiMakeEvent(const char *, struct xpti_payload *, uint16_t, int, uint64_t *);
xpti_result xptiAddMetadata(struct xpti_event *, const char *, int32_t);
xpti_result xptiUnregisterCallback(uint8_t, uint16_t, xpti_callback);
xpti_result xptiNotifySubscribers(uint8_t, uint16_t, struct xpti_event *, struct xpti_event *, uint64_t, const void *);
bool xptiCheckTraceEnabled(uint8_t, uint16_t);
void xptiForceSetTraceEnabled(bool);
uint16_t xptiRegisterUserDefinedEventType(const char *, uint8_t);

static int heard;

#define LISTENER(n)                                                                                                    \
    static void listener##n(uint16_t, struct xpti_event *, struct xpti_event *, uint64_t, const void *) { heard += n; }
LISTENER(1) LISTENER(10)

static struct made {
    struct xpti_event *event;
    uint64_t id;
} events[1 << 16];
static int event_count;

static struct xpti_event *live(int index) { return xptiFindEvent(events[index].id) ? events[index].event : NULL; }

static long make(const char *name, const char *file, int line) {
    struct xpti_payload payload = {.name = name, .source_file = file, .line_no = (uint32_t)line};
    payload.flags = (*name ? XPTI_HAS_NAME : 0) | (*file ? XPTI_HAS_FILE | XPTI_HAS_LINE : 0);
    uint64_t instance = 0;
    struct xpti_event *event = xptiMakeEvent(name, &payload, XPTI_ALGORITHM, XPTI_ACTIVE, &instance);
    events[event_count++] = (struct made){event, event ? event->unique_id : 0};
    return (long)instance;
}

static long get(const struct xpti_event *event, const char *key) {
    for (const struct xpti_node *node = event ? event->metadata.first : NULL; node; node = node->next)
        if (strcmp(xptiLookupString(node->key), key) == 0)
            return *(const long *)xptiLookupObject(node->object).data;
    return -1;
}

/* IDs are compared by the order in which they first came up. */
static long rank(long *seen, long id) {
    long i = 1;
    while (i <= seen[0] && seen[i] != id)
        i++;
    seen[0] += i > seen[0];
    seen[i] = id;
    return i;
}

static long step(const char *op, const char *a, const char *b, int m, long n) {
    static long strings[4096], objects[4096], kinds[4096];
    static struct xpti_event some_event;
    xpti_callback listener = n == 1 ? listener1 : listener10;
#define IS(name) (strcmp(op, name) == 0)
    if (IS("string"))
        return rank(strings, xptiRegisterString(a, &(char *){NULL}));
    if (IS("object"))
        return rank(objects, xptiRegisterObject((const char *)&n, sizeof n, (uint8_t)m));
    if (IS("kind"))
        return rank(kinds, xptiRegisterUserDefinedEventType(a, (uint8_t)m));
    if (IS("make"))
        return make(a, b, m);
    if (IS("find"))
        return live(m) ? (long)live(m)->instance_id : 0;
    if (IS("get"))
        return get(live(m), a);
    if (IS("check"))
        return xptiCheckTraceEnabled(xptiRegisterStream(a), (uint16_t)m);
    heard = 0;
    if (IS("release"))
        xptiReleaseEvent(live(m));
    else if (IS("set"))
        xptiAddMetadata(live(m), a, xptiRegisterObject((const char *)&n, sizeof n, XPTI_SIGNED));
    else if (IS("subscribe"))
        xptiRegisterCallback(xptiRegisterStream(a), (uint16_t)m, listener);
    else if (IS("unsubscribe"))
        xptiUnregisterCallback(xptiRegisterStream(a), (uint16_t)m, listener);
    else if (IS("notify"))
        xptiNotifySubscribers(xptiRegisterStream(a), (uint16_t)m, NULL, &some_event, 0, NULL);
    else if (IS("enable"))
        xptiForceSetTraceEnabled(m);
    else
        abort();
    return heard;
}

int main(void) {
    char op[16], a[64], b[64];
    int m;
    long n;
    xptiForceSetTraceEnabled(true);
    while (scanf("%15s %63s %63s %d %ld", op, a, b, &m, &n) == 5)
        printf("%ld\n", step(op, a + 1, b + 1, m, n)); /* texts have a mark in front, so that they can be empty */
}
