/* Loading the subscribers, and telling them of streams.
 *
 * Invariants:
 *
 *  1. Threads that race to start each load the subscribers, and one publishes the
 *     list. Waiting for another would deadlock a caller that is a library's
 *     constructor, since that holds the loader's lock.
 *  2. Subscribers are never unloaded. The last finalisation only drops their callbacks.
 */
#include "dispatcher.h"
#include "recorder.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct subscriber {
    struct subscriber *next;
    void (*init)(unsigned major, unsigned minor, const char *version, const char *stream);
    void (*finish)(const char *stream);
    void (*ask_detail)(const char *stream, xpti_detail *level); /* may be NULL */
};

_Atomic int state;
static _Atomic(struct subscriber *) subscribers;
static _Atomic size_t users;
static atomic_bool framework_announced, framework_finished;
static _Atomic uint64_t last_unique_id;

void say(const char *format, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    lock(); /* the recorder's address is shared */
    bool sent = weft_find_recorder(&(struct weft_settings){0}) && weft_send(WEFT_NOTE, 0, -1, text) == WEFT_SENT;
    unlock();
    if (sent)
        return;
    for (char *at = text; *at; at++)
        if ((unsigned char)*at < ' ' || *at == 0x7f)
            *at = '?';
    fprintf(stderr, "weft: %s\n", text);
}

static void load(struct subscriber **link, const char *path, bool report) {
    void *library = dlopen(path, RTLD_LAZY);
    struct subscriber found = {0};
    if (library) {
        *(void **)&found.init = dlsym(library, "xptiTraceInit");
        *(void **)&found.finish = dlsym(library, "xptiTraceFinish");
    }
    if (!found.init || !found.finish) {
        const char *error = dlerror();
        if (report)
            say("the XPTI subscriber %s is left out: %s", path,
                library ? "it must export xptiTraceInit and xptiTraceFinish" : error);
        return;
    }
    const char *other = report ? other_dispatcher(library) : NULL;
    if (other)
        say("the XPTI subscriber %s will miss notifications, since it is linked against another dispatcher; "
            "set XPTI_FRAMEWORK_DISPATCHER=%s",
            path, other);
    *(void **)&found.ask_detail = dlsym(library, "xptiQuerySubscriberStreamDetailLevel");
    dlerror(); /* or the program would find it */
    for (; *link; link = &(*link)->next)
        if ((*link)->init == found.init)
            return;
    lock();
    if ((*link = keep(sizeof found)))
        **link = found;
    unlock();
}

static void load_all(struct subscriber **list, const char *paths, bool report) {
    char *copy = paths ? strdup(paths) : NULL;
    for (char *rest = copy, *path; (path = strsep(&rest, ","));)
        if (*path)
            load(list, path, report);
    free(copy);
}

void start(void) {
    static PER_THREAD bool starting; /* a subscriber's constructor may call back */
    static atomic_bool reported;
    if (starting || ACQUIRE(&state) != UNSTARTED)
        return;
    starting = true;
    int error = errno;
    struct subscriber *list = NULL;
    const char *enable = getenv("XPTI_TRACE_ENABLE");
    if (!enable || !*enable || strcmp(enable, "1") == 0 || strcmp(enable, "true") == 0) {
        bool report = !atomic_exchange(&reported, true);
        load_all(&list, secure_getenv("XPTI_SUBSCRIBERS"), report);
        /* weft's own has a variable to itself, since tools such as sycl-trace set the other. */
        const char *probe = secure_getenv("WEFT_PROBE");
        if (probe && *probe)
            load(&list, probe, report);
    }
    atomic_compare_exchange_strong(&subscribers, &(struct subscriber *){NULL}, list);
    atomic_compare_exchange_strong(&state, &(int){UNSTARTED}, list ? ON : OFF);
    errno = error;
    starting = false;
}

EXPORT bool xptiTraceEnabled(void) { return tracing(); }

EXPORT void xptiForceSetTraceEnabled(bool on) {
    start();
    RELEASE(&state, on ? ON : OFF);
}

EXPORT void xptiFrameworkInitialize(void) {
    atomic_fetch_add(&users, 1);
    start();
}

EXPORT void xptiFrameworkFinalize(void) {
    size_t before = atomic_load(&users);
    while (before > 0 && !atomic_compare_exchange_weak(&users, &before, before - 1))
        ;
    if (before == 1) {
        forget_callbacks();
        forget_details();
        atomic_store(&framework_announced, false);
        atomic_store(&framework_finished, false);
    }
}

/* A subscriber that gives no level wants the normal one. As in Intel's dispatcher, what
 * its function returns is ignored. */
static xpti_detail highest_detail(const char *stream) {
    xpti_detail highest = XPTI_DETAIL_NONE;
    for (struct subscriber *subscriber = ACQUIRE(&subscribers); subscriber; subscriber = subscriber->next) {
        xpti_detail wanted = XPTI_DETAIL_NORMAL;
        if (subscriber->ask_detail)
            subscriber->ask_detail(stream, &wanted);
        if (wanted > highest)
            highest = wanted;
    }
    return highest;
}

static void tell_init(const char *stream, uint32_t major, uint32_t minor, const char *version) {
    for (struct subscriber *subscriber = ACQUIRE(&subscribers); subscriber; subscriber = subscriber->next)
        subscriber->init(major, minor, version, stream);
    set_detail(stream, highest_detail(stream));
}

void tell_finish(const char *stream) {
    for (struct subscriber *subscriber = ACQUIRE(&subscribers); subscriber; subscriber = subscriber->next)
        subscriber->finish(stream);
}

/* The framework's own stream is announced before the first other, and finished before the first other. */
EXPORT xpti_result xptiInitialize(const char *stream, uint32_t major, uint32_t minor, const char *version) {
    if (!stream || !version)
        return XPTI_INVALIDARG;
    start();
    if (!atomic_exchange(&framework_announced, true))
        tell_init(FRAMEWORK_STREAM, 1, 0, "1.0.0");
    tell_init(stream, major, minor, version);
    return XPTI_SUCCESS;
}

EXPORT void xptiFinalize(const char *stream) {
    if (!stream)
        return;
    if (atomic_load(&framework_announced) && !atomic_exchange(&framework_finished, true))
        tell_finish(FRAMEWORK_STREAM);
    tell_finish(stream);
}

EXPORT uint64_t xptiGetUniqueId(void) { return atomic_fetch_add_explicit(&last_unique_id, 1, memory_order_relaxed) + 1; }

/* For tests. No other call may run at the same time. */
EXPORT void xptiReset(void) {
    forget_callbacks();
    forget_details();
    forget(&strings);
    forget(&places);
    atomic_store(&last_unique_id, 0);
}
