/* The callbacks of the host. Only a begin carries its code address: that of an end
 * is another one, and is often missing or wrong. */
#include "tool.h"

/* Threads and initial tasks are recorded even during a pause, as they frame all else. */
static void on_thread_begin(ompt_thread_t type, ompt_data_t *thread) {
    (void)thread;
    weft_emit(THREAD_BEGIN, NULL, WEFT_ARGS(type));
}

static void on_thread_end(ompt_data_t *thread) {
    (void)thread;
    weft_emit(THREAD_END, NULL, 0, NULL);
}

/* Records a region or a task, by its body if gcc built it. */
WEFT_INLINE void emit_outlined(unsigned kind, unsigned gcc_kind, const void *code, uint64_t id, uint64_t a, uint64_t b) {
    struct gomp_outlined gcc = ompt_router ? ompt_router->take_outlined() : (struct gomp_outlined){NULL, NULL};
    if (gcc.body)
        ompt_emit_outlined(gcc_kind, gcc, ID_AND(id, a, b));
    else
        emit(kind, code, WEFT_ARGS(id, a, b));
}

static void on_parallel_begin(ompt_data_t *task, const ompt_frame_t *frame, ompt_data_t *parallel, unsigned requested,
                              int flags, const void *code) {
    (void)task, (void)frame;
    emit_outlined(PARALLEL_BEGIN, GCC_PARALLEL_BEGIN, code, parallel->value = new_id(), requested, (unsigned)flags);
}

static void on_parallel_end(ompt_data_t *parallel, ompt_data_t *task, int flags, const void *code) {
    (void)task, (void)flags, (void)code;
    emit(PARALLEL_END, NULL, WEFT_ARGS(parallel->value));
}

static void on_implicit_task(ompt_scope_endpoint_t endpoint, ompt_data_t *parallel, ompt_data_t *task,
                             unsigned team_size, unsigned index, int flags) {
    (void)task; /* its value stays 0, which the decoder takes for the thread's implicit task */
    if (!recording() && !(flags & ompt_task_initial))
        return;
    if (endpoint & ompt_scope_begin)
        weft_emit(IMPLICIT_TASK_BEGIN, NULL, WEFT_ARGS(id_of(parallel), team_size, index, (unsigned)flags));
    if (endpoint & ompt_scope_end)
        weft_emit(IMPLICIT_TASK_END, NULL, WEFT_ARGS((unsigned)flags));
}

/* In libomp a barrier or a taskwait is all wait: the two begin in adjacent calls, and end so too.
 * One read of the counter then does for both, which saves a third of the reads in a typical region. */
WEFT_INLINE bool is_all_wait(ompt_sync_region_t kind) {
    bool is_known = kind <= ompt_sync_region_barrier_teams;
    return ompt_is_libomp && is_known && kind != ompt_sync_region_taskgroup && kind != ompt_sync_region_reduction;
}

/* Records that a sync region and its wait both begin, or both end. */
WEFT_INLINE void emit_with_wait(bool begins, ompt_sync_region_t kind, const void *code) {
    enum { WORDS = 3 + 2 };
    if (!WEFT_LIKELY(recording()))
        return;
    if (!weft_enter()) { /* which has counted one */
        weft_lose();
        return;
    }
    uint32_t site = code ? weft_site(code) : 0;
    struct weft_ring *ring = site || !code ? weft_reserve(WORDS) : NULL;
    uint64_t now = weft_ticks();
    if (!WEFT_LIKELY(ring)) {
        weft_lose();
        weft_lose();
    } else if (begins) {
        weft_put(ring, weft_header(SYNC_BEGIN, 1, 0, site), now, WEFT_ARGS(kind));
        weft_put(ring, weft_header(WAIT_BEGIN, 0, 0, 0), now, 0, NULL);
    } else {
        weft_put(ring, weft_header(WAIT_END, 0, 0, 0), now, 0, NULL);
        weft_put(ring, weft_header(SYNC_END, 1, 0, 0), now, WEFT_ARGS(kind));
    }
    weft_leave();
}

static void on_sync_region(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint, ompt_data_t *parallel,
                           ompt_data_t *task, const void *code) {
    (void)parallel, (void)task;
    if (WEFT_LIKELY(is_all_wait(kind))) {
        if (endpoint & ompt_scope_begin)
            emit_with_wait(true, kind, code);
        if (endpoint & ompt_scope_end)
            emit_with_wait(false, kind, NULL);
        return;
    }
    if (endpoint & ompt_scope_begin)
        emit(SYNC_BEGIN, code, WEFT_ARGS(kind));
    if (endpoint & ompt_scope_end)
        emit(SYNC_END, NULL, WEFT_ARGS(kind));
}

/* A wait lies inside its sync region, which names it. */
static __attribute__((noinline)) void emit_wait(ompt_scope_endpoint_t endpoint) {
    if (endpoint & ompt_scope_begin)
        emit(WAIT_BEGIN, NULL, 0, NULL);
    if (endpoint & ompt_scope_end)
        emit(WAIT_END, NULL, 0, NULL);
}

static void on_wait(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint, ompt_data_t *parallel, ompt_data_t *task,
                    const void *code) {
    (void)parallel, (void)task, (void)code;
    if (!WEFT_LIKELY(is_all_wait(kind)))
        emit_wait(endpoint);
}

static void on_work(ompt_work_t kind, ompt_scope_endpoint_t endpoint, ompt_data_t *parallel, ompt_data_t *task,
                    uint64_t count, const void *code) {
    (void)parallel, (void)task;
    if (endpoint & ompt_scope_begin)
        emit(WORK_BEGIN, code, WEFT_ARGS(kind, count));
    if (endpoint & ompt_scope_end)
        emit(WORK_END, NULL, WEFT_ARGS(kind));
}

static void on_dispatch(ompt_data_t *parallel, ompt_data_t *task, ompt_dispatch_t kind, ompt_data_t instance) {
    (void)parallel, (void)task;
    ompt_dispatch_chunk_t chunk = {0, 0};
    if (kind == ompt_dispatch_iteration)
        chunk = (ompt_dispatch_chunk_t){instance.value, 1};
    else if (kind >= ompt_dispatch_ws_loop_chunk && kind <= ompt_dispatch_distribute_chunk && instance.ptr)
        chunk = *(const ompt_dispatch_chunk_t *)instance.ptr;
    emit(DISPATCH, NULL, WEFT_ARGS(kind, chunk.start, chunk.iterations));
}

static void on_masked(ompt_scope_endpoint_t endpoint, ompt_data_t *parallel, ompt_data_t *task, const void *code) {
    (void)parallel, (void)task;
    if (endpoint & ompt_scope_begin)
        emit(MASKED_BEGIN, code, 0, NULL);
    if (endpoint & ompt_scope_end)
        emit(MASKED_END, NULL, 0, NULL);
}

static void on_task_create(ompt_data_t *parent, const ompt_frame_t *frame, ompt_data_t *task, int flags,
                           int has_dependences, const void *code) {
    (void)parent, (void)frame;
    /* A taskwait with dependences is no task. It gets no ID, since libomp keeps its
     * data in the thread, and aborts if a nested one finds that in use. */
    if (flags & ompt_task_taskwait)
        emit(TASK_CREATE, code, WEFT_ARGS(0, (unsigned)flags, 1));
    else
        emit_outlined(TASK_CREATE, GCC_TASK_CREATE, code, task->value = new_id(), (unsigned)flags, has_dependences != 0);
}

static void on_task_schedule(ompt_data_t *prior, ompt_task_status_t status, ompt_data_t *next) {
    emit(TASK_SCHEDULE, NULL, WEFT_ARGS(id_of(prior), status, id_of(next)));
}

static void on_dependences(ompt_data_t *task, const ompt_dependence_t *dependences, int count) {
    for (int i = 0; i < count; i++)
        emit(DEPENDENCE, NULL, WEFT_ARGS(id_of(task), dependences[i].dependence_type, dependences[i].variable.value));
}

static void on_lock_init(ompt_mutex_t kind, unsigned hint, unsigned implementation, ompt_wait_id_t id, const void *code) {
    emit(LOCK_INIT, code, WEFT_ARGS(kind, id, hint, implementation));
}

static void on_lock_destroy(ompt_mutex_t kind, ompt_wait_id_t id, const void *code) {
    emit(LOCK_DESTROY, code, WEFT_ARGS(kind, id));
}

static void on_mutex_acquire(ompt_mutex_t kind, unsigned hint, unsigned implementation, ompt_wait_id_t id,
                             const void *code) {
    emit(MUTEX_ACQUIRE, code, WEFT_ARGS(kind, id, hint, implementation));
}

static void on_mutex_acquired(ompt_mutex_t kind, ompt_wait_id_t id, const void *code) {
    (void)code;
    emit(MUTEX_ACQUIRED, NULL, WEFT_ARGS(kind, id));
}

static void on_mutex_released(ompt_mutex_t kind, ompt_wait_id_t id, const void *code) {
    (void)code;
    emit(MUTEX_RELEASED, NULL, WEFT_ARGS(kind, id));
}

static void on_nest_lock(ompt_scope_endpoint_t endpoint, ompt_wait_id_t id, const void *code) {
    (void)code;
    if (endpoint & ompt_scope_begin)
        emit(NEST_LOCK_BEGIN, NULL, WEFT_ARGS(id));
    if (endpoint & ompt_scope_end)
        emit(NEST_LOCK_END, NULL, WEFT_ARGS(id));
}

static void on_flush(ompt_data_t *thread, const void *code) {
    (void)thread;
    emit(FLUSH, code, 0, NULL);
}

static void on_cancel(ompt_data_t *task, int flags, const void *code) {
    (void)task;
    emit(CANCEL, code, WEFT_ARGS((unsigned)flags));
}

static void on_error(ompt_severity_t severity, const char *message, size_t length, const void *code) {
    if (recording())
        ompt_emit_text(ERROR_RECORD, code, TEXT_AND(message, length, severity));
}

/* A runtime may refuse any of these, and then only its events are missing. */
void ompt_subscribe_to_host(void) {
    (void)SUBSCRIBE(thread_begin);
    (void)SUBSCRIBE(thread_end);
    (void)SUBSCRIBE(parallel_begin);
    (void)SUBSCRIBE(parallel_end);
    (void)SUBSCRIBE(implicit_task);
    if (ompt_groups & SYNC) {
        (void)SUBSCRIBE(sync_region);
        (void)SUBSCRIBE_AS(sync_region_wait, sync_region, on_wait);
        (void)SUBSCRIBE_AS(reduction, sync_region, on_sync_region);
    }
    if (ompt_groups & WORK) {
        (void)SUBSCRIBE(work);
        (void)SUBSCRIBE(masked);
    }
    if (ompt_groups & CHUNKS)
        (void)SUBSCRIBE(dispatch);
    if (ompt_groups & TASKS) {
        (void)SUBSCRIBE(task_create);
        (void)SUBSCRIBE(task_schedule);
        (void)SUBSCRIBE(dependences);
    }
    if (ompt_groups & LOCKS) {
        (void)SUBSCRIBE_AS(lock_init, mutex_acquire, on_lock_init);
        (void)SUBSCRIBE_AS(lock_destroy, mutex, on_lock_destroy);
        (void)SUBSCRIBE(mutex_acquire);
        (void)SUBSCRIBE_AS(mutex_acquired, mutex, on_mutex_acquired);
        (void)SUBSCRIBE_AS(mutex_released, mutex, on_mutex_released);
        (void)SUBSCRIBE(nest_lock);
    }
    if (ompt_groups & OTHER) {
        (void)SUBSCRIBE(flush);
        (void)SUBSCRIBE(cancel);
        (void)SUBSCRIBE(error);
    }
}
