/* What the tracers of libgomp's calls share. libgomp has no tool interface, so these
 * stand around its entry points and make the records that a runtime's callbacks would.
 *
 * Invariants:
 *
 *  1. A tracer makes its real call exactly once, whatever is recorded.
 *  2. All state is the thread's own, or on the stack of a call that outlasts its use.
 *  3. libgomp never moves a task to another thread, so regions and tasks nest on each
 *     thread as calls do. Whoever changes gomp_place puts it back.
 */
#ifndef WEFT_GOMP_H
#define WEFT_GOMP_H

#include "../tool.h"
#include "contract.h"

#pragma GCC visibility push(hidden)

/* The values of OMPT's enumerations that the tracers record. */
enum { AS_INITIAL = 1, AS_WORKER };
enum { FOR_BARRIER = 1, FOR_TASKWAIT = 5, FOR_TASKGROUP, FOR_WORKSHARE = 8 };
enum { IS_SECTIONS = 2, IS_EXECUTOR, IS_OTHER, IS_TASKLOOP = 7, IS_SCOPE, IS_STATIC = 10, IS_DYNAMIC, IS_GUIDED };
enum { TAKES_SECTION = 2, TAKES_CHUNK, TAKES_TASKLOOP_CHUNK };

/* The iterations of a loop. */
struct gomp_range {
    ull count;
    ull stride; /* the size of a step */
    bool up;
};

/* A worksharing construct. */
struct gomp_work {
    const void *site; /* NULL for that of a combined construct, which has its region's name */
    struct gomp_range range;
    uint8_t kind;       /* OMPT's; 0 if none is open */
    uint8_t dimensions; /* of a loop with ordered(N) */
};

/* Where a thread is in the program. */
struct gomp_place {
    const struct gomp_runtime *runtime; /* of the innermost region or task */
    uint64_t region, league;
    uint64_t task; /* 0 for an implicit one */
    struct gomp_work work;
    uint32_t scopes; /* a bit for each open construct with a task reduction, set if it is a scope */
};

extern __thread struct gomp_place gomp_place __attribute__((tls_model("initial-exec")));
extern __thread bool gomp_thread_known __attribute__((tls_model("initial-exec")));

#define TRACER(tracer) RESULT(tracer) gomp_##tracer(TRACER_PARAMETERS(tracer))
#define TRACER_DECLARATION(tracer) TRACER(tracer);
GOMP_TRACERS(TRACER_DECLARATION)

/* Makes the real call, with the tracer's parameters as they now stand. */
#define PASS_ON(tracer) CALL_REAL(call.binding, tracer)

/* tracer.c */

void gomp_begin_thread(unsigned type);

/* Records an event, if its group is recorded. Inlining every one would double the time that
 * the probe takes to build, so there is a function for each number of arguments. */
void gomp_record_0(unsigned group, unsigned kind, const void *code);
void gomp_record_1(unsigned group, unsigned kind, const void *code, uint64_t a);
void gomp_record_2(unsigned group, unsigned kind, const void *code, uint64_t a, uint64_t b);
void gomp_record_3(unsigned group, unsigned kind, const void *code, uint64_t a, uint64_t b, uint64_t c);
void gomp_record_4(unsigned group, unsigned kind, const void *code, uint64_t a, uint64_t b, uint64_t c, uint64_t d);

#define EIGHTH(a, b, c, d, e, f, g, h, ...) h
#define gomp_record(...) EIGHTH(__VA_ARGS__, gomp_record_4, gomp_record_3, gomp_record_2, gomp_record_1, gomp_record_0, )(__VA_ARGS__)

/* Is gomp_record with no site, for the commonest records: its usual case is inlined. */
#define gomp_record_quickly(group, kind, ...)                                                       \
    do {                                                                                            \
        bool is_wanted = gomp_thread_known && ompt_groups & (group) && recording();                 \
        if (!WEFT_LIKELY(is_wanted && weft_try_emit(kind, WEFT_ARGS(__VA_ARGS__))))                 \
            gomp_record(group, kind, NULL, __VA_ARGS__);                                            \
    } while (0)

/* Is ompt_emit_outlined, if the group is recorded. */
void gomp_record_outlined(unsigned group, unsigned kind, struct gomp_outlined code, size_t count, uint64_t *args);

/* Returns memory for free. Without any it ends the program, as libgomp would. */
void *gomp_allocate(size_t size);

/* Reports whether a group is recorded. A thread that is seen for the first time is not a worker. */
WEFT_INLINE bool gomp_wants(unsigned group) {
    if (!WEFT_LIKELY(gomp_thread_known))
        gomp_begin_thread(AS_INITIAL);
    return ompt_groups & group;
}

WEFT_INLINE struct gomp_range gomp_range(bool up, bool empty, ull start, ull end, ull step) {
    struct gomp_range range = {.stride = up ? step : -step, .up = up};
    ull distance = up ? end - start : start - end;
    if (!empty && range.stride != 0)
        range.count = range.stride == 1 ? distance : (distance - 1) / range.stride + 1;
    return range;
}

WEFT_INLINE struct gomp_range gomp_signed_range(long start, long end, long step) {
    return gomp_range(step > 0, step > 0 ? start >= end : start <= end, (ull)start, (ull)end, (ull)step);
}

WEFT_INLINE struct gomp_range gomp_unsigned_range(bool up, ull start, ull end, ull step) {
    return gomp_range(up, up ? start >= end : start <= end, start, end, step);
}

/* Returns the number of iterations in a chunk of a loop. */
WEFT_INLINE ull gomp_chunk_size(const struct gomp_range *loop, ull from, ull to) {
    return gomp_range(loop->up, from == to, from, to, loop->up ? loop->stride : -loop->stride).count;
}

/* work.c */

/* Returns the kind of work that a loop with one of libgomp's schedules is. */
uint8_t gomp_loop_kind(const struct gomp_runtime *runtime, long schedule);

void gomp_end_work(void);

/* These are inlined so that a construct is built in place: a wide load of what was just stored would stall. */
WEFT_INLINE struct gomp_work gomp_loop(const struct gomp_runtime *runtime, long schedule, struct gomp_range range) {
    return (struct gomp_work){.kind = gomp_loop_kind(runtime, schedule), .range = range};
}

WEFT_INLINE struct gomp_work gomp_sections_of(unsigned count) {
    return (struct gomp_work){.kind = IS_SECTIONS, .range.count = count};
}

WEFT_INLINE void gomp_begin_work(struct gomp_work work, const void *site) {
    work.site = site;
    gomp_place.work = work;
    gomp_record(WORK, WORK_BEGIN, site, work.kind, work.range.count);
}

/* tasks.c */

/* Record the creation of the task of a target nowait, whose ID they return, and bracket its running. */
uint64_t gomp_create_target_task(struct gomp_outlined code, void **depend);
struct gomp_place gomp_begin_target_task(uint64_t id);
void gomp_end_target_task(struct gomp_place outer);

/* sync.c */

/* Ends any open worksharing construct, and begins a barrier and the wait that is all of it. */
void gomp_begin_barrier(unsigned kind, const void *site);

/* Ends a wait, and its barrier, taskwait or taskgroup. */
WEFT_INLINE void gomp_end_wait(unsigned kind) { gomp_record_quickly(SYNC, GOMP_WAIT_END, kind); }

/* Records that a cancellable barrier has found its region cancelled, if so, and returns that. */
bool gomp_after_cancellable(bool cancelled, const void *site);

#pragma GCC visibility pop
#endif
