/* The OMPT tool: each callback becomes one record. */
#include "gomp/stand_in.h"
#include "omp_tools.h"
#include "weft_probe.h"

#include <dlfcn.h>
#include <string.h>

/* As in records.go, which lists the arguments. */
enum {
    RUNTIME = 0x100,
    THREAD_BEGIN,
    THREAD_END,
    PARALLEL_BEGIN,
    PARALLEL_END,
    IMPLICIT_TASK_BEGIN,
    IMPLICIT_TASK_END,
    SYNC_BEGIN,
    SYNC_END,
    WAIT_BEGIN,
    WAIT_END,
    GCC_PARALLEL_BEGIN,
};

/* The runtime copies ompt_data_t and reuses its addresses, so only a value that
 * is stored in one identifies anything. Threads take IDs in batches, to keep off
 * each other's cache lines. */
static uint64_t new_id(void) {
    enum { BATCH = 1 << 16 };
    static _Atomic uint64_t batches;
    static __thread uint64_t last __attribute__((tls_model("initial-exec")));
    if (last % BATCH == 0)
        last = atomic_fetch_add_explicit(&batches, 1, memory_order_relaxed) * BATCH;
    return ++last;
}

static void on_thread_begin(ompt_thread_t type, ompt_data_t *thread) {
    (void)thread;
    weft_emit(THREAD_BEGIN, NULL, WEFT_ARGS(type));
}

static void on_thread_end(ompt_data_t *thread) {
    (void)thread;
    weft_emit(THREAD_END, NULL, 0, NULL);
}

static struct weft_gomp_region (*take_gcc_region)(void); /* NULL without the stand-in */

static void on_parallel_begin(ompt_data_t *task, const ompt_frame_t *frame, ompt_data_t *parallel, unsigned requested,
                              int flags, const void *code) {
    (void)task, (void)frame;
    parallel->value = new_id();
    struct weft_gomp_region gcc = take_gcc_region ? take_gcc_region() : (struct weft_gomp_region){NULL, NULL};
    if (!gcc.body) {
        weft_emit(PARALLEL_BEGIN, code, WEFT_ARGS(parallel->value, requested, (unsigned)flags));
    } else if (weft_enter()) {
        /* A site is a return address, which stands for the byte before it. */
        uint32_t body = weft_site((const char *)gcc.body + 1), caller = weft_site(gcc.caller);
        if (body && caller)
            weft_write(weft_header(GCC_PARALLEL_BEGIN, 4, 1, caller), WEFT_ARGS(body, parallel->value, requested, (unsigned)flags));
        else
            weft_lose();
        weft_leave();
    }
}

static void on_parallel_end(ompt_data_t *parallel, ompt_data_t *task, int flags, const void *code) {
    (void)task, (void)flags, (void)code;
    weft_emit(PARALLEL_END, NULL, WEFT_ARGS(parallel->value));
}

static void on_implicit_task(ompt_scope_endpoint_t endpoint, ompt_data_t *parallel, ompt_data_t *task,
                             unsigned team_size, unsigned index, int flags) {
    (void)task;
    if (endpoint & ompt_scope_begin)
        weft_emit(IMPLICIT_TASK_BEGIN, NULL, WEFT_ARGS(parallel ? parallel->value : 0, team_size, index, (unsigned)flags));
    if (endpoint & ompt_scope_end)
        weft_emit(IMPLICIT_TASK_END, NULL, WEFT_ARGS((unsigned)flags));
}

static void on_sync_region(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint, ompt_data_t *parallel,
                           ompt_data_t *task, const void *code) {
    (void)parallel, (void)task;
    if (endpoint & ompt_scope_begin)
        weft_emit(SYNC_BEGIN, code, WEFT_ARGS(kind));
    if (endpoint & ompt_scope_end)
        weft_emit(SYNC_END, NULL, WEFT_ARGS(kind));
}

/* A wait lies inside its sync region, which names it. */
static void on_sync_region_wait(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint, ompt_data_t *parallel,
                                ompt_data_t *task, const void *code) {
    (void)kind, (void)parallel, (void)task, (void)code;
    if (endpoint & ompt_scope_begin)
        weft_emit(WAIT_BEGIN, NULL, 0, NULL);
    if (endpoint & ompt_scope_end)
        weft_emit(WAIT_END, NULL, 0, NULL);
}

/* The compound literal makes the compiler check the callback's signature. */
#define SUBSCRIBE(event, type, callback) \
    set_callback(ompt_callback_##event, (ompt_callback_t)(ompt_callback_##type##_t){callback})

static int initialize(ompt_function_lookup_t lookup, int initial_device, ompt_data_t *tool) {
    (void)initial_device, (void)tool;
    ompt_set_callback_t set_callback = (ompt_set_callback_t)lookup("ompt_set_callback");
    if (!set_callback)
        return 0;
    void *stand_in = dlopen("libweft-gomp.so", RTLD_LAZY | RTLD_NOLOAD);
    if (stand_in)
        *(void **)&take_gcc_region = dlsym(stand_in, "weft_gomp_take_region");
    else
        dlerror(); /* or the program would find this one */
    SUBSCRIBE(thread_begin, thread_begin, on_thread_begin);
    SUBSCRIBE(thread_end, thread_end, on_thread_end);
    SUBSCRIBE(parallel_begin, parallel_begin, on_parallel_begin);
    SUBSCRIBE(parallel_end, parallel_end, on_parallel_end);
    SUBSCRIBE(implicit_task, implicit_task, on_implicit_task);
    SUBSCRIBE(sync_region, sync_region, on_sync_region);
    SUBSCRIBE(sync_region_wait, sync_region, on_sync_region_wait);
    return 1;
}

/* Nothing is buffered in the process, so there is nothing to flush. That matters:
 * most ways of ending a program never get here. */
static void finalize(ompt_data_t *tool) { (void)tool; }

WEFT_EXPORT ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime) {
    static ompt_start_tool_result_t tool = {.initialize = initialize, .finalize = finalize};
    if (!weft_start())
        return NULL;
    if (weft_enter()) {
        uint32_t name = runtime ? weft_string(runtime, strlen(runtime)) : 0;
        weft_write(weft_header(RUNTIME, 2, 1, 0), WEFT_ARGS(name, version));
        weft_leave();
    }
    return &tool;
}
