/* Worksharing: loops, sections, single and scope. */
#include "gomp.h"

enum { DEPEND_SOURCE = 5, DEPEND_SINK }; /* ompt_dependence_type_t */

uint8_t gomp_loop_kind(const struct gomp_runtime *runtime, long schedule) {
    const unsigned monotonic = 1u << 31;
    unsigned kind = (unsigned)schedule & ~monotonic;
    if (kind == SCHEDULE_RUNTIME || kind == SCHEDULE_NONMONOTONIC_RUNTIME) {
        int chunk;
        runtime->ask.omp_get_schedule(&kind, &chunk);
        kind &= ~monotonic;
    }
    if (kind == SCHEDULE_DYNAMIC)
        return IS_DYNAMIC;
    return kind == SCHEDULE_GUIDED ? IS_GUIDED : IS_STATIC; /* as libgomp takes auto to be */
}

void gomp_end_work(void) {
    if (gomp_place.work.kind)
        gomp_record(WORK, WORK_END, NULL, gomp_place.work.kind);
    gomp_place.work.kind = 0;
}

/* A construct's site names its barrier better than the call at its end does. */
static const void *site_of_end(const void *caller) { return gomp_place.work.kind ? gomp_place.work.site : caller; }

static void note_reductions(const uintptr_t *reductions, bool of_scope) {
    if (reductions)
        gomp_place.scopes = gomp_place.scopes << 1 | of_scope;
}

WEFT_INLINE void begin_loop(struct gomp_call call, long schedule, struct gomp_range range) {
    gomp_begin_work(gomp_loop(call.binding->runtime, schedule, range), call.caller);
}

static void begin_doacross(struct gomp_call call, long schedule, unsigned dimensions, const ull *counts) {
    begin_loop(call, schedule, gomp_unsigned_range(true, 0, counts[0], 1));
    gomp_place.work.dimensions = (uint8_t)dimensions;
}

static __attribute__((noinline)) bool after_chunk(bool taken, const ull *from, const ull *to) {
    if (taken && from)
        gomp_record(CHUNKS, DISPATCH, NULL, TAKES_CHUNK, *from, gomp_chunk_size(&gomp_place.work.range, *from, *to));
    return taken;
}

/* A chunk can be one instruction. So the usual case makes no call, and needs no register saved. */
TRACER(loop_next) {
    bool taken = PASS_ON(loop_next);
    const struct gomp_range *loop = &gomp_place.work.range;
    bool is_usual = taken && ompt_groups & CHUNKS && loop->up && loop->stride == 1 && recording();
    ull first = is_usual ? *(ull *)from : 0;
    if (WEFT_LIKELY(is_usual && weft_try_emit(DISPATCH, WEFT_ARGS(TAKES_CHUNK, first, *(ull *)to - first))))
        return true;
    return after_chunk(taken, from, to);
}

#define START_LOOP(tracer, range)                            \
    TRACER(tracer) {                                         \
        begin_loop(call, call.binding->variant, range);      \
        return after_chunk(PASS_ON(tracer), from, to); \
    }

START_LOOP(loop_chunked, gomp_signed_range(start, end, step))
START_LOOP(loop_runtime, gomp_signed_range(start, end, step))
START_LOOP(ull_chunked, gomp_unsigned_range(up, start, end, step))
START_LOOP(ull_runtime, gomp_unsigned_range(up, start, end, step))

/* A static loop that needs only reductions or memory asks for no chunk, and its range is made up. */
#define START_GENERAL_LOOP(tracer, range)                                  \
    TRACER(tracer) {                                                       \
        note_reductions(reductions, false);                                \
        begin_loop(call, schedule, from ? range : (struct gomp_range){0}); \
        return after_chunk(PASS_ON(tracer), from, to);               \
    }

START_GENERAL_LOOP(loop_general, gomp_signed_range(start, end, step))
START_GENERAL_LOOP(ull_general, gomp_unsigned_range(up, start, end, step))

TRACER(doacross_chunked) {
    begin_doacross(call, call.binding->variant, dimensions, counts);
    return after_chunk(PASS_ON(doacross_chunked), from, to);
}

TRACER(doacross_runtime) {
    begin_doacross(call, call.binding->variant, dimensions, counts);
    return after_chunk(PASS_ON(doacross_runtime), from, to);
}

TRACER(doacross_general) {
    note_reductions(reductions, false);
    begin_doacross(call, schedule, dimensions, counts);
    return after_chunk(PASS_ON(doacross_general), from, to);
}

static void record_iteration(unsigned type, const ull *iteration) {
    for (unsigned i = 0; i < gomp_place.work.dimensions; i++)
        gomp_record(TASKS, DEPENDENCE, NULL, 0, type, iteration[i]);
}

TRACER(doacross_post) {
    PASS_ON(doacross_post);
    record_iteration(DEPEND_SOURCE, iteration);
}

TRACER(doacross_wait) {
    gomp_record(SYNC, GOMP_BARE_WAIT, call.caller);
    gomp_call_doacross_wait(call.binding, iteration, length);
    gomp_record(SYNC, WAIT_END, NULL);
    record_iteration(DEPEND_SINK, iteration);
}

TRACER(work_end) {
    if (call.binding->variant == NOWAIT) {
        gomp_end_work();
        PASS_ON(work_end);
        return;
    }
    gomp_begin_barrier(FOR_WORKSHARE, site_of_end(call.caller));
    PASS_ON(work_end);
    gomp_end_wait(FOR_WORKSHARE);
}

TRACER(work_end_cancellable) {
    const void *site = site_of_end(call.caller);
    gomp_begin_barrier(FOR_WORKSHARE, site);
    bool cancelled = PASS_ON(work_end_cancellable);
    gomp_end_wait(FOR_WORKSHARE);
    return gomp_after_cancellable(cancelled, site);
}

/* Sections count from 1, and 0 means that none is left. */
static unsigned after_section(unsigned section) {
    if (section > 0)
        gomp_record(CHUNKS, DISPATCH, NULL, TAKES_SECTION, section - 1, 1);
    return section;
}

TRACER(sections) {
    gomp_begin_work(gomp_sections_of(count), call.caller);
    return after_section(PASS_ON(sections));
}

TRACER(sections_general) {
    note_reductions(reductions, false);
    gomp_begin_work(gomp_sections_of(count), call.caller);
    return after_section(PASS_ON(sections_general));
}

TRACER(sections_next) { return after_section(PASS_ON(sections_next)); }

/* Unless it has copyprivate, nothing marks the end of a single on the thread that runs it. */
static void begin_single(bool executes, const void *site) {
    gomp_record(WORK, WORK_BEGIN, site, executes ? IS_EXECUTOR : IS_OTHER, 1);
    if (!executes)
        gomp_record(WORK, WORK_END, NULL, IS_OTHER);
}

TRACER(single) {
    bool executes = PASS_ON(single);
    begin_single(executes, call.caller);
    return executes;
}

/* The other threads wait in this call for the values, and the one that runs the single
 * waits for them in the next. Which a thread is shows only afterwards. */
TRACER(single_copy) {
    gomp_record(SYNC, GOMP_BARE_WAIT, call.caller);
    void *values = PASS_ON(single_copy);
    gomp_record(SYNC, WAIT_END, NULL);
    begin_single(!values, call.caller);
    return values;
}

TRACER(single_copy_end) {
    gomp_record(WORK, WORK_END, NULL, IS_EXECUTOR);
    gomp_record(SYNC, GOMP_BARE_WAIT, call.caller);
    PASS_ON(single_copy_end);
    gomp_record(SYNC, WAIT_END, NULL);
}

/* Only a scope with a task reduction calls libgomp. */
TRACER(scope) {
    note_reductions(reductions, true);
    gomp_record(WORK, WORK_BEGIN, call.caller, IS_SCOPE, 1);
    PASS_ON(scope);
}

/* Ends any construct with a task reduction, and holds a barrier. */
TRACER(reduction_end) {
    bool of_scope = gomp_place.scopes & 1;
    gomp_place.scopes >>= 1;
    if (of_scope)
        gomp_record(WORK, WORK_END, NULL, IS_SCOPE);
    if (cancelled) {
        PASS_ON(reduction_end);
        return;
    }
    gomp_begin_barrier(FOR_WORKSHARE, call.caller);
    PASS_ON(reduction_end);
    gomp_end_wait(FOR_WORKSHARE);
}
