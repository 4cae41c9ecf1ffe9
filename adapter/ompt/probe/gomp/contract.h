/* What the preloaded library, which routes libgomp's calls, and the probe, which
 * records them, offer each other. They are two libraries so that a process which
 * uses no OpenMP loads next to nothing, and sees none of the probe's symbols. */
#ifndef WEFT_GOMP_CONTRACT_H
#define WEFT_GOMP_CONTRACT_H

#include "signatures.h"

#define ENTRY_NUMBER(name, ...) ENTRY_##name,
enum gomp_entry { GOMP_ENTRIES(ENTRY_NUMBER) ENTRY_COUNT };

typedef void gomp_function_t(void);

/* One entry point of one runtime. */
struct gomp_binding {
    gomp_function_t *real; /* NULL if the runtime lacks it */
    const struct gomp_runtime *runtime;
    const struct gomp_tracer *tracer; /* the runtime's */
    unsigned variant;
};

/* The queries that the probe makes of a runtime. They are not interposed. */
struct gomp_queries {
    int (*omp_get_thread_num)(void);
    int (*omp_get_num_threads)(void);
    int (*omp_get_max_threads)(void);
    int (*omp_get_team_num)(void);
    int (*omp_get_num_teams)(void);
    int (*omp_get_default_device)(void);
    int (*omp_get_num_devices)(void);
    int (*omp_get_proc_bind)(void);
    void (*omp_get_schedule)(unsigned *kind, int *chunk);
};

/* A runtime as some callers see it. It never changes, and is never freed. */
struct gomp_runtime {
    const struct gomp_tracer *tracer; /* NULL if its calls are only passed on */
    struct gomp_binding bindings[ENTRY_COUNT];
    struct gomp_queries ask;
    const struct gomp_runtime *next;
};

struct gomp_call {
    const struct gomp_binding *binding;
    const void *caller;
};

/* A tracer records a call, and makes it. */
#define TRACER_PARAMETERS(tracer) struct gomp_call call EACH_PARAMETER(DECLARED, tracer)
#define TRACER_FIELD(tracer) RESULT(tracer) (*tracer)(TRACER_PARAMETERS(tracer));

struct gomp_tracer {
    GOMP_TRACERS(TRACER_FIELD)

    /* If a call returns to the probe, it ended the body of a region or task. This returns
     * the runtime of that body, or else NULL. */
    const struct gomp_runtime *(*runtime_of_body)(const void *caller);

    /* Announces this thread now, and not at its first call. */
    void (*begin_initial_thread)(void);
};

/* Calls a runtime's function with the parameters that are in scope. */
#define CALL_REAL(binding, tracer) ((RESULT(tracer)(*)(PARAMETERS(tracer)))(binding)->real)(ARGUMENTS(tracer))

/* The most loops that an ordered(N) clause can name. */
enum { MAX_DIMENSIONS = 64 };

/* Calls GOMP_doacross_wait with the first length words of iteration, which has room for
 * MAX_DIMENSIONS. C cannot pass on a variable list, but further arguments do no harm. */
static inline void gomp_call_doacross_wait(const struct gomp_binding *binding, const ull *iteration, unsigned length) {
#define FOUR(i) iteration[i], iteration[i + 1], iteration[i + 2], iteration[i + 3]
#define SIXTEEN(i) FOUR(i), FOUR(i + 4), FOUR(i + 8), FOUR(i + 12)
    void (*wait)(ull, ...) = (void (*)(ull, ...))binding->real;
    if (length <= 4)
        wait(FOUR(0));
    else
        wait(SIXTEEN(0), SIXTEEN(16), SIXTEEN(32), SIXTEEN(48));
}

/* What the probe exports under the name weft_gomp_probe. */
struct gomp_probe {
    /* Returns the tracer, or NULL if OpenMP is not being recorded. */
    const struct gomp_tracer *(*attach)(void);

    /* Tells the user, and stores the text in the trace. */
    void (*note)(const char *text);
};

/* A region or task that gcc built. The address that libomp reports is a poor name for one:
 * the call has the line of the statement before it, may be shared with another region,
 * and inside a task may be the outer region's. The body is always the region's own. */
struct gomp_outlined {
    const void *body, *caller;
};

/* What the preloaded library exports under the name weft_gomp_router. It tells the
 * probe's OMPT tool about the call that this thread is making of libomp. */
struct gomp_router {
    /* Returns, once, the region or task that is starting, or nulls. */
    struct gomp_outlined (*take_outlined)(void);

    bool (*is_pausing)(void);
};

#endif
