/* The entry points, and how each finds its runtime.
 *
 * The address that a call returns to says which module made it, unless the call was the last
 * thing in a function: the compiler then jumps, and the address is in that function's caller.
 * So each entry point has one of these routes:
 *
 *   BY_BODY         the module of the function that it is given
 *   OUTLINED        the same, and libomp's tool is told of that function. This one is no jump.
 *   TASK            OUTLINED, and --libomp may fix its flags
 *   COMBINED        OUTLINED and OPENS, for a region whose body closes a loop or sections
 *   SPLIT           OUTLINED and OPENS, for a region that another call ends
 *   SPLIT_COMBINED  both of those
 *   BY_CALLER       the module that it returns to, since code always follows it
 *   NEXT            the same, for a chunk of a loop
 *   OPENS           the same, and it is remembered
 *   DOACROSS        OPENS, and the depth of the nest is noted for VARIADIC, which passes it on
 *   CLOSES          that of the call that it closes or, on a worker in a combined region, BY_IMPORTER
 *   BY_IMPORTER     the module that it returns to, if that could have made the call at all
 *   PAUSES          the same, and libomp's tool is told of the call
 */
#include "preload.h"

#include <stdarg.h>

/* Each counts calls in a row that opened something on one runtime. */
enum { MAX_OPEN_RUNTIMES = 4 };
struct opened {
    const struct gomp_runtime *runtime;
    size_t count;
};

static const struct module no_module;

static THREAD_LOCAL struct {
    const struct module *module;     /* the last that was looked up */
    const struct gomp_runtime *last; /* that was called */
    const void *takes_chunks;        /* the caller of that call, if it was traced and asked for a chunk */
    struct gomp_outlined starting;
    bool pausing;
    size_t opened, depth;            /* the calls that are open, and the runs that they make */
    struct opened open[MAX_OPEN_RUNTIMES];
} thread = {.module = &no_module};

static inline bool is_cached(const void *address) { return __builtin_expect(module_holds(thread.module, address), 1); }

static inline const struct module *cached_module_at(const void *address) {
    if (!is_cached(address))
        thread.module = module_at(address);
    return thread.module;
}

const struct gomp_runtime *route_by_importer(enum gomp_entry entry, const void *caller) {
    const struct gomp_tracer *tracer = is_cached(caller) ? NULL : atomic_load(&attached_tracer);
    const struct gomp_runtime *of_body = tracer ? tracer->runtime_of_body(caller) : NULL;
    if (of_body)
        return of_body;
    const struct module *module = cached_module_at(caller);
    bool could_call = entry == ENTRY_COUNT || module->imports[entry] || module->is_runtime;
    if (module->runtime && could_call)
        return module->runtime;
    const struct gomp_runtime *importer = runtime_of_importer(entry, thread.last);
    return importer ? importer : module->runtime;
}

static __attribute__((noinline)) _Noreturn void fail_to_bind(enum gomp_entry entry) {
    fail("symbol lookup error: undefined symbol: ", entries[entry].name);
}

static inline const struct gomp_binding *bind(enum gomp_entry entry, const struct gomp_runtime *runtime) {
    if (__builtin_expect(!runtime || !runtime->bindings[entry].real, 0))
        fail_to_bind(entry);
    thread.last = runtime;
    thread.takes_chunks = NULL;
    return &runtime->bindings[entry];
}

#define ROUTE static __attribute__((noinline)) const struct gomp_binding *

ROUTE by_importer(enum gomp_entry entry, const void *caller) { return bind(entry, route_by_importer(entry, caller)); }

ROUTE by_address(enum gomp_entry entry, const void *address) {
    const struct gomp_runtime *runtime = cached_module_at(address)->runtime;
    return runtime ? bind(entry, runtime) : by_importer(entry, address);
}

/* A program that calls libgomp by hand may pass it a function from anywhere. */
ROUTE by_body(enum gomp_entry entry, gomp_body_t *body, const void *caller) {
    const struct module *module = cached_module_at((const void *)body);
    return module->imports[entry] ? bind(entry, module->runtime) : by_importer(entry, caller);
}

ROUTE opens(const struct gomp_binding *binding) {
    bool is_new = thread.depth == 0 || thread.open[thread.depth - 1].runtime != binding->runtime;
    if (is_new && thread.depth < MAX_OPEN_RUNTIMES)
        thread.open[thread.depth++] = (struct opened){binding->runtime, 0};
    thread.open[thread.depth - 1].count++;
    thread.opened++;
    return binding;
}

static inline const struct gomp_runtime *close_innermost(void) {
    struct opened *innermost = &thread.open[thread.depth - 1];
    thread.opened--;
    innermost->count--;
    if (innermost->count == 0)
        thread.depth--;
    return innermost->runtime;
}

ROUTE closes(enum gomp_entry entry, const void *caller) {
    return thread.opened > 0 ? bind(entry, close_innermost()) : by_importer(entry, caller);
}

/* The body of a static loop closes nothing. */
static inline void close_the_rest(const size_t *opened_before) {
    while (thread.opened > *opened_before)
        close_innermost();
}

/* The most loops that any ordered(N) has named, and so the most arguments that a wait can have. */
static _Atomic unsigned most_dimensions;

ROUTE starts_doacross(enum gomp_entry entry, const void *caller, unsigned dimensions) {
    if (dimensions > MAX_DIMENSIONS)
        fail("weft cannot trace an ordered clause of more than 64 loops", "; run with --exclude ompt");
    unsigned most = atomic_load(&most_dimensions);
    while (most < dimensions && !atomic_compare_exchange_weak(&most_dimensions, &most, dimensions))
        ;
    return opens(by_address(entry, caller));
}

static inline void leave_outlined(const struct gomp_binding *const *binding) {
    (void)binding;
    thread.starting.body = NULL; /* nobody has taken it if it is not recorded */
}

static inline void leave_pause(const struct gomp_binding *const *binding) {
    (void)binding;
    thread.pausing = false;
}

ROUTE enter_outlined(const struct gomp_binding *binding, gomp_body_t *body, const void *caller) {
    if (!binding->tracer)
        thread.starting = (struct gomp_outlined){(const void *)body, caller};
    return binding;
}

static struct gomp_outlined take_outlined(void) {
    struct gomp_outlined outlined = thread.starting;
    thread.starting.body = NULL;
    return outlined;
}

static bool is_pausing(void) { return thread.pausing; }

EXPORT const struct gomp_router weft_gomp_router = {take_outlined, is_pausing};

/* Each declares the binding of a call. */
#define BINDING const struct gomp_binding *const binding
#define UNTIL_RETURN(leave) __attribute__((cleanup(leave))) BINDING
#define BIND_BY_BODY(entry) BINDING = by_body(entry, body, caller)
#define BIND_OUTLINED(entry) UNTIL_RETURN(leave_outlined) = enter_outlined(by_body(entry, body, caller), body, caller)
#define BIND_SPLIT(entry) BIND_OUTLINED(entry); opens(binding)
#define BIND_SPLIT_COMBINED(entry) BIND_SPLIT(entry); opens(binding)
#define BIND_COMBINED(entry) __attribute__((cleanup(close_the_rest))) const size_t opened = thread.opened; BIND_SPLIT(entry)
#define BIND_BY_CALLER(entry) BINDING = by_address(entry, caller)
#define BIND_DOACROSS(entry) BINDING = starts_doacross(entry, caller, dimensions)
#define BIND_OPENS(entry) BINDING = opens(by_address(entry, caller))
#define BIND_CLOSES(entry) BINDING = closes(entry, caller)
#define BIND_BY_IMPORTER(entry) BINDING = by_importer(entry, caller)
#define BIND_PAUSES(entry) UNTIL_RETURN(leave_pause) = by_importer(entry, caller); thread.pausing = true
#define BIND_TASK(entry) BIND_OUTLINED(entry); flags = swap_task_flags ? swap_task_flags(flags, depend) : flags

#define DEFINE_FIXED(name, route, shape)                                              \
    static RESULT(shape) enter_##name(PARAMETERS(shape)) {                            \
        const void *caller = __builtin_return_address(0);                             \
        BIND_##route(ENTRY_##name);                                                   \
        const struct gomp_tracer *tracer = binding->tracer;                           \
        if (!tracer)                                                                  \
            return CALL_REAL(binding, shape);                                         \
        return tracer->shape((struct gomp_call){binding, caller} EACH_PARAMETER(NAMED, shape)); \
    }

static __attribute__((noinline)) bool take_chunk(PARAMETERS(loop_next), enum gomp_entry entry, const void *caller) {
    const struct gomp_binding *binding = by_address(entry, caller);
    if (!binding->tracer)
        return CALL_REAL(binding, loop_next);
    thread.takes_chunks = caller;
    return binding->tracer->loop_next((struct gomp_call){binding, caller}, ARGUMENTS(loop_next));
}

/* A chunk can be one instruction, so a call that repeats the last is routed at once. */
#define DEFINE_NEXT(name, route, shape)                                                                               \
    static bool enter_##name(PARAMETERS(shape)) {                                                                     \
        const void *caller = __builtin_return_address(0);                                                             \
        if (caller != thread.takes_chunks)                                                                            \
            return take_chunk(ARGUMENTS(shape), ENTRY_##name, caller);                                                \
        return thread.last->tracer->shape((struct gomp_call){&thread.last->bindings[ENTRY_##name], caller}, ARGUMENTS(shape)); \
    }

static void wait_for_iteration(enum gomp_entry entry, const void *caller, ull first, va_list rest) {
    const struct gomp_binding *binding = by_address(entry, caller);
    unsigned length = atomic_load_explicit(&most_dimensions, memory_order_relaxed);
    ull iteration[MAX_DIMENSIONS] = {first};
    for (unsigned i = 1; i < length; i++)
        iteration[i] = va_arg(rest, ull);
    if (binding->tracer)
        binding->tracer->doacross_wait((struct gomp_call){binding, caller}, iteration, length);
    else
        gomp_call_doacross_wait(binding, iteration, length);
}

#define DEFINE_VARIADIC(name, route, shape)                                         \
    static void enter_##name(ull first, ...) {                                      \
        va_list rest;                                                               \
        va_start(rest, first);                                                      \
        wait_for_iteration(ENTRY_##name, __builtin_return_address(0), first, rest); \
        va_end(rest);                                                               \
    }

/* The second of these is DEFINE_FIXED, unless the route has a DEFINED_BY. */
#define DEFINED_BY_NEXT , DEFINE_NEXT
#define DEFINED_BY_VARIADIC , DEFINE_VARIADIC
#define SECOND(first, second, ...) second
#define DEFINE(name, version, route, shape, variant) APPLY(SECOND, DEFINED_BY_##route, DEFINE_FIXED, )(name, route, shape)

GOMP_ENTRIES(DEFINE)

/* UNLINKED is first in versions.map, and so takes the calls that ask for no version: those of a
 * library that was compiled with -fopenmp but not linked with it. A routine with no version may
 * be meant for a stub, and is left alone. */
#define EXPORT_ROUTINE(name, version, ...) EXPORT_AS(enter_##name, name, gcc, version)
#define EXPORT_DIRECTIVE(name, version, ...) EXPORT_ROUTINE(name, version, ) EXPORT_AS(enter_##name, name, unlinked, UNLINKED)

GOMP_DIRECTIVES(EXPORT_DIRECTIVE)
GOMP_ROUTINES(EXPORT_ROUTINE)
GOMP_PAUSES(EXPORT_ROUTINE)

struct llvm_pause {
    enum gomp_entry entry;
    RESULT(pause) (*real)(PARAMETERS(pause));
};

static void find_llvm_pause(struct objects objects, void *context) {
    struct llvm_pause *pause = context;
    *(void **)&pause->real = any_symbol(objects, entries[pause->entry].name, "VERSION");
}

static int pause_llvm(enum gomp_entry entry, PARAMETERS(pause)) {
    struct llvm_pause pause = {.entry = entry};
    with_objects(find_llvm_pause, &pause);
    if (!pause.real)
        fail_to_bind(entry);
    thread.pausing = true;
    int result = pause.real(ARGUMENTS(pause));
    thread.pausing = false;
    return result;
}

/* A program that was linked with libomp asks for its one version, which is called VERSION. */
#define EXPORT_LLVM_PAUSE(name, ...)                                                             \
    static int llvm_##name(PARAMETERS(pause)) { return pause_llvm(ENTRY_##name, ARGUMENTS(pause)); } \
    EXPORT_AS(llvm_##name, name, llvm, VERSION)

GOMP_PAUSES(EXPORT_LLVM_PAUSE)
