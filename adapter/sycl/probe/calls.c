/* Watches the calls of the Unified Runtime in order to time commands on their devices.
 * Every queue is made to profile, and every command to give an event.
 *
 * Some parameters are written to, and another release may have them in another order.
 * So at the first call of each function the runtime is asked to print them, and they
 * are found by name.
 */
#include "sycl.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum role { IGNORED, CREATES_QUEUE, ALLOCATES, BUILDS, ORDERS, WORKS, WAITS, RELEASES_QUEUE, RELEASES_CONTEXT, SHUTS_DOWN };

/* The first whose text begins a function's name gives its role. */
static const struct {
    const char *text;
    enum role role;
} roles[] = {
    {"urQueueCreateWith", IGNORED},  {"urQueueCreate", CREATES_QUEUE},   {"urUSMHostAlloc", ALLOCATES},
    {"urUSMDeviceAlloc", ALLOCATES}, {"urUSMSharedAlloc", ALLOCATES},    {"urProgramBuild", BUILDS},
    {"urProgramCompile", BUILDS},    {"urProgramLink", BUILDS},          {"urEnqueueEventsWait", ORDERS},
    {"urEnqueueTimestamp", ORDERS},  {"urEnqueue", WORKS},               {"urQueueFinish", WAITS},
    {"urEventWait", WAITS},          {"urQueueRelease", RELEASES_QUEUE}, {"urContextRelease", RELEASES_CONTEXT},
    {"urAdapterRelease", SHUTS_DOWN},
};

enum param {
    QUEUE, PROPERTIES, EVENT, AWAITED_COUNT, AWAITED, SIZE, WIDTH, HEIGHT, REGION,
    SOURCE, TARGET, BUFFER, SOURCE_OFFSET, TARGET_OFFSET, OFFSET, PARAMS,
};

static const struct {
    const char *name;
    enum param param;
} names[] = {
    {"hQueue", QUEUE},   {"pProperties", PROPERTIES}, {"phEvent", EVENT},           {"numEventsInWaitList", AWAITED_COUNT},
    {"size", SIZE},      {"width", WIDTH},            {"height", HEIGHT},           {"phEventWaitList", AWAITED},
    {"region", REGION},  {"pSrc", SOURCE},            {"hBufferSrc", SOURCE},       {"srcOffset", SOURCE_OFFSET},
    {"pDst", TARGET},    {"hBufferDst", TARGET},      {"dstOffset", TARGET_OFFSET}, {"pMem", TARGET},
    {"hBuffer", BUFFER}, {"offset", OFFSET},          {"count", SIZE},
};

struct function {
    enum role role;
    uint8_t position[PARAMS]; /* from 1; 0 if it has none */
};

enum { FUNCTIONS = 1024 };
static _Atomic(const struct function *) functions[FUNCTIONS];

/* What a thread keeps from the begin of a call to its end. */
static __thread struct {
    struct sycl_queue_properties properties;
    void *event;
    uint64_t token, enqueued_ns;
    bool retrying; /* a build that the backend takes only through another call */
} self __attribute__((tls_model("initial-exec")));

bool sycl_find_runtime(void) {
    struct sycl_runtime *r = &sycl_runtime;
    void *loader = dlopen("libur_loader.so.0", RTLD_LAZY | RTLD_NOLOAD);
    bool found = loader && (*(void **)&r->print_params = dlsym(loader, "urPrintFunctionParams")) &&
                 (*(void **)&r->retain = dlsym(loader, "urEventRetain")) &&
                 (*(void **)&r->release = dlsym(loader, "urEventRelease")) &&
                 (*(void **)&r->event_info = dlsym(loader, "urEventGetInfo")) &&
                 (*(void **)&r->profiling_info = dlsym(loader, "urEventGetProfilingInfo")) &&
                 (*(void **)&r->queue_info = dlsym(loader, "urQueueGetInfo")) &&
                 (*(void **)&r->timestamps = dlsym(loader, "urDeviceGetGlobalTimestamps"));
    dlerror(); /* or the program would find it */
    return found;
}

/* Reads ".a = 1, .b = (struct c){.d = 2}". */
static void read_positions(const char *text, struct function *function) {
    int depth = 0;
    uint8_t position = 0;
    for (const char *at = text; *at; at++) {
        depth += (*at == '(' || *at == '{') - (*at == ')' || *at == '}');
        if (depth != 0 || *at != '.' || (at != text && at[-1] != ' '))
            continue;
        position++;
        size_t length = strcspn(at + 1, " ");
        for (size_t i = 0; i < sizeof names / sizeof *names; i++)
            if (strlen(names[i].name) == length && memcmp(names[i].name, at + 1, length) == 0)
                function->position[names[i].param] = position;
    }
}

static const struct function *learn(const struct sycl_call *call) {
    struct function *function = calloc(1, sizeof *function);
    for (size_t i = sizeof roles / sizeof *roles; function && i-- > 0;)
        if (strncmp(call->function_name, roles[i].text, strlen(roles[i].text)) == 0)
            function->role = roles[i].role;
    size_t size = 0;
    if (function && function->role != IGNORED && function->role != BUILDS && call->args_data)
        sycl_runtime.print_params(call->function_id, call->args_data, NULL, 0, &size);
    char *text = size ? malloc(size) : NULL;
    if (text && sycl_runtime.print_params(call->function_id, call->args_data, text, size, &size) == 0)
        read_positions(text, function);
    free(text);
    const struct function *known = NULL;
    if (atomic_compare_exchange_strong(&functions[call->function_id], &known, function))
        return function;
    free(function);
    return known;
}

/* A call that is going on. */
struct view {
    const struct sycl_call *call;
    const struct function *function;
};

static void *param(struct view v, enum param which) {
    return v.function->position[which] ? v.call->args_data[v.function->position[which] - 1] : NULL;
}

/* Returns a parameter that is a size or a pointer, or 0. */
static uint64_t word(struct view v, enum param which) {
    uint64_t value = 0;
    if (param(v, which))
        memcpy(&value, param(v, which), sizeof value);
    return value;
}

static void make_profile(const struct sycl_queue_properties **properties) {
    if (!properties)
        return;
    self.properties = *properties ? **properties : (struct sycl_queue_properties){.stype = UR_STRUCTURE_TYPE_QUEUE_PROPERTIES};
    self.properties.flags |= UR_QUEUE_FLAG_PROFILING_ENABLE;
    *properties = &self.properties;
}

/* Writes a record whose first argument is the function's name. */
static void write_named(unsigned kind, struct view v, size_t count, uint64_t *args) {
    if (!weft_enter())
        return;
    if ((args[0] = weft_string(v.call->function_name, strlen(v.call->function_name))))
        weft_write(weft_header(kind, count, 1, 0), count, args);
    else
        weft_lose();
    weft_leave();
}

static void begin_enqueue(struct view v) {
    static _Atomic uint64_t tokens;
    const uint32_t *count = param(v, AWAITED_COUNT);
    void *const *awaited = (void *const *)word(v, AWAITED);
    for (uint32_t i = 0; count && awaited && i < *count; i++)
        weft_emit(SYCL_AWAITS, NULL, WEFT_ARGS((uintptr_t)awaited[i]));

    void ***event = param(v, EVENT);
    self.token = v.function->role == WORKS && event && param(v, QUEUE) ? atomic_fetch_add(&tokens, 1) + 1 : 0;
    self.event = NULL;
    if (self.token && !*event)
        *event = &self.event;
    const uint64_t *region = param(v, REGION);
    uint64_t args[] = {
        0, self.token, region ? region[0] * region[1] * region[2] : word(v, SIZE) + word(v, WIDTH) * word(v, HEIGHT),
        word(v, SOURCE), word(v, SOURCE_OFFSET), word(v, TARGET), word(v, TARGET_OFFSET), word(v, BUFFER), word(v, OFFSET),
        word(v, QUEUE),
    };
    write_named(SYCL_ENQUEUE, v, sizeof args / sizeof *args, args);
    self.enqueued_ns = weft_monotonic_ns();
}

static int result_of(struct view v) { return v.call->ret_data ? *v.call->ret_data : -1; }

static void end_enqueue(struct view v) {
    int result = result_of(v);
    void **place = (void **)word(v, EVENT), *event = result == 0 && place ? *place : NULL;
    bool own = place == &self.event;
    weft_emit(SYCL_ENQUEUED, NULL, WEFT_ARGS(self.token, (uint64_t)result, own ? 0 : (uintptr_t)event));
    if (self.token && event && (own || sycl_runtime.retain(event) == 0))
        sycl_await((void *)word(v, QUEUE), event, self.token, self.enqueued_ns);
}

/* The runtime tells of no build, and not of the waits of buffers and host accessors. */
static void write_span(uint16_t type) {
    if (!weft_enter())
        return;
    forward_write(&(struct forward_notice){.stream = "sycl", .stream_length = strlen("sycl"), .type = type});
    weft_leave();
}

static void begin(struct view v) {
    enum role role = v.function->role;
    if (role == CREATES_QUEUE)
        make_profile(param(v, PROPERTIES));
    else if (role == ALLOCATES)
        write_named(SYCL_USM_CALL, v, 1, (uint64_t[]){0});
    else if (role == BUILDS && !self.retrying)
        write_span(XPTI_FUNCTION_BEGIN);
    else if (role == WAITS)
        write_span(XPTI_WAIT_BEGIN);
    else if (role == ORDERS || role == WORKS)
        begin_enqueue(v);
    else if (role == RELEASES_QUEUE || role == RELEASES_CONTEXT || role == SHUTS_DOWN)
        sycl_sweep(role == SHUTS_DOWN ? SYCL_LAST : SYCL_ALL);
    if (role == RELEASES_QUEUE)
        sycl_forget_queue((void *)word(v, QUEUE));
}

static void end(struct view v) {
    enum role role = v.function->role;
    if (role == ORDERS || role == WORKS) {
        end_enqueue(v);
    } else if (role == BUILDS) {
        self.retrying = result_of(v) == UR_RESULT_ERROR_UNSUPPORTED_FEATURE && strstr(v.call->function_name, "Exp");
        if (!self.retrying)
            write_span(XPTI_FUNCTION_END);
    } else if (role == WAITS) {
        write_span(XPTI_WAIT_BEGIN + 1);
        sycl_sweep(SYCL_OLDEST);
    }
}

void sycl_watch_call(const struct forward_stream *stream, const struct forward_call *notified) {
    const struct sycl_call *call = notified->user_data;
    if (call->function_id >= FUNCTIONS)
        return;
    const struct function *function = atomic_load_explicit(&functions[call->function_id], memory_order_acquire);
    if (function && function->role == IGNORED)
        return;
    int error = errno;
    if (stream->dispatcher.mute)
        stream->dispatcher.mute(true);
    if (notified->type == XPTI_CALL_BEGIN && (function || (function = learn(call))))
        begin((struct view){call, function});
    else if (function)
        end((struct view){call, function});
    if (stream->dispatcher.mute)
        stream->dispatcher.mute(false);
    errno = error;
}
