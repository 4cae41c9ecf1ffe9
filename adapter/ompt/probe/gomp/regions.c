/* Parallel regions and teams. libgomp is given a function of weft's in place of the body,
 * which so sees each thread arrive and finish. The barrier that closes a region is inside
 * libgomp, where no thread can be seen to leave it: the decoder ends it with the region. */
#include "gomp.h"

#include <stdlib.h>

/* ompt_parallel_flag_t and ompt_task_flag_t */
static const uint64_t TEAM = UINT64_C(1) << 31, LEAGUE = 1 << 30, INVOKED_BY_PROGRAM = 1, INVOKED_BY_RUNTIME = 2;
enum { INITIAL_TASK = 1, IMPLICIT_TASK = 2 };

/* It belongs to the thread that starts the region. The others only read it. */
struct region {
    void *reductions; /* GOMP_parallel_reductions reads the first word of its data */
    gomp_body_t *body;
    void *data;
    const struct gomp_runtime *runtime;
    uint64_t id;
    struct gomp_work work; /* of a combined construct */
    struct gomp_place outer;
    struct region *enclosing_split;
};

static const struct gomp_work NO_WORK;

WEFT_INLINE void begin_region(struct region *region, struct gomp_call call, gomp_body_t *body, void *data,
                         struct gomp_work work) {
    region->body = body;
    region->data = data;
    region->runtime = call.binding->runtime;
    region->id = new_id();
    region->work = work;
    region->outer = gomp_place;
}

static void record_region(const struct region *region, unsigned kind, const void *caller, unsigned requested,
                          uint64_t flags) {
    struct gomp_outlined code = {(const void *)region->body, caller};
    gomp_record_outlined(REGIONS, kind, code, ID_AND(region->id, requested, flags));
}

WEFT_INLINE void begin_parallel(struct region *region, struct gomp_call call, gomp_body_t *body, void *data, unsigned threads,
                           struct gomp_work work) {
    begin_region(region, call, body, data, work);
    unsigned requested = threads ? threads : (unsigned)region->runtime->ask.omp_get_max_threads();
    record_region(region, GCC_PARALLEL_BEGIN, call.caller, requested, TEAM | INVOKED_BY_RUNTIME);
}

static void end_parallel(const struct region *region) {
    gomp_record_quickly(REGIONS, GOMP_PARALLEL_END, region->id);
    gomp_place = region->outer;
}

/* Returns the size of the team. */
static unsigned begin_share(const struct region *region) {
    unsigned index = (unsigned)region->runtime->ask.omp_get_thread_num();
    unsigned size = (unsigned)region->runtime->ask.omp_get_num_threads();
    if (!gomp_thread_known && index > 0)
        gomp_begin_thread(AS_WORKER);
    gomp_place = (struct gomp_place){.runtime = region->runtime, .region = region->id};
    gomp_record_quickly(REGIONS, IMPLICIT_TASK_BEGIN, region->id, size, index, IMPLICIT_TASK);
    if (region->work.kind)
        gomp_begin_work(region->work, NULL);
    return size;
}

/* The thread stays in its place, since it may yet run the team's tasks. */
static void reach_closing_barrier(unsigned team_size) {
    if (team_size > 1)
        gomp_record(REGIONS, GOMP_CLOSING_BARRIER, NULL, gomp_wants(SYNC));
}

static void run_share(void *shared) {
    const struct region *region = shared;
    unsigned team_size = begin_share(region);
    region->body(region->data);
    reach_closing_barrier(team_size);
}

#define RUN_REGION(tracer, work)                                  \
    TRACER(tracer) {                                              \
        struct region region;                                     \
        begin_parallel(&region, call, body, data, threads, work); \
        body = run_share;                                         \
        data = &region;                                           \
        PASS_ON(tracer);                                          \
        end_parallel(&region);                                    \
    }

#define COMBINED_LOOP gomp_loop(call.binding->runtime, call.binding->variant, gomp_signed_range(start, end, step))

RUN_REGION(parallel, NO_WORK)
RUN_REGION(parallel_sections, gomp_sections_of(count))
RUN_REGION(parallel_chunked, COMBINED_LOOP)
RUN_REGION(parallel_runtime, COMBINED_LOOP)

TRACER(parallel_reductions) {
    struct region region = {.reductions = *(void **)data};
    begin_parallel(&region, call, body, data, threads, NO_WORK);
    body = run_share;
    data = &region;
    unsigned team_size = PASS_ON(parallel_reductions);
    end_parallel(&region);
    return team_size;
}

/* Before gcc 4.9 a region was split: one call starts the other threads, the program
 * runs the body itself, and another call ends the region. */
static __thread struct region *innermost_split __attribute__((tls_model("initial-exec")));

#define START_REGION(tracer, work)                               \
    TRACER(tracer) {                                             \
        struct region *region = gomp_allocate(sizeof *region);   \
        begin_parallel(region, call, body, data, threads, work); \
        region->enclosing_split = innermost_split;               \
        innermost_split = region;                                \
        body = run_share;                                        \
        data = region;                                           \
        PASS_ON(tracer);                                         \
        begin_share(region);                                     \
    }

START_REGION(split_parallel, NO_WORK)
START_REGION(split_sections, gomp_sections_of(count))
START_REGION(split_chunked, COMBINED_LOOP)
START_REGION(split_runtime, COMBINED_LOOP)

TRACER(split_end) {
    struct region *region = innermost_split;
    if (!region) { /* the program looked the start up by name, and so went past weft */
        PASS_ON(split_end);
        return;
    }
    innermost_split = region->enclosing_split;
    reach_closing_barrier((unsigned)region->runtime->ask.omp_get_num_threads());
    PASS_ON(split_end);
    end_parallel(region);
    free(region);
}

/* On the host, libgomp runs the teams of a league one after another. */
static void begin_team(const struct gomp_runtime *runtime, uint64_t league) {
    unsigned index = (unsigned)runtime->ask.omp_get_team_num();
    unsigned teams = (unsigned)runtime->ask.omp_get_num_teams();
    gomp_record(REGIONS, IMPLICIT_TASK_BEGIN, NULL, league, teams, index, INITIAL_TASK);
}

static void end_team(void) { gomp_record(REGIONS, IMPLICIT_TASK_END, NULL, INITIAL_TASK); }

static void run_team(void *shared) {
    const struct region *league = shared;
    begin_team(league->runtime, league->id);
    league->body(league->data);
    end_team();
}

TRACER(teams) {
    struct region league;
    begin_region(&league, call, body, data, NO_WORK);
    record_region(&league, GOMP_TEAMS_BEGIN, call.caller, teams, LEAGUE | INVOKED_BY_RUNTIME);
    body = run_team;
    data = &league;
    gomp_place.runtime = league.runtime;
    PASS_ON(teams);
    gomp_record(REGIONS, PARALLEL_END, NULL, league.id);
    gomp_place = league.outer;
}

/* In a target region, the program calls this before each team and after the last. */
TRACER(target_teams) {
    uint64_t league = gomp_place.league;
    if (first) {
        league = gomp_place.league = new_id();
        gomp_record(REGIONS, GOMP_TEAMS_BEGIN, call.caller, 0, league, most, LEAGUE | INVOKED_BY_PROGRAM);
    } else {
        end_team();
    }
    bool more = PASS_ON(target_teams);
    if (more)
        begin_team(call.binding->runtime, league);
    else
        gomp_record(REGIONS, PARALLEL_END, NULL, league);
    return more;
}
