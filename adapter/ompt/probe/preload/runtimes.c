/* The functions of each runtime that has been called. */
#include "preload.h"

#include <sys/auxv.h>

#define ENTRY_ROW(name, version, route, tracer, variant) {#name, #version, variant},
const struct entry entries[ENTRY_COUNT] = {GOMP_ENTRIES(ENTRY_ROW)};

enum gomp_entry entry_named(const char *name) {
    enum gomp_entry entry = 0;
    while (entry < ENTRY_COUNT && strcmp(entries[entry].name, name) != 0)
        entry++;
    return entry;
}

/* A tool that interposes as weft does has the first and not the second. */
bool is_runtime(const struct object *object) {
    return object_symbol(object, "GOMP_barrier", NULL) && object_symbol(object, "omp_get_thread_num", NULL);
}

/* Without OMPT, libomp still has the first, and is still not libgomp. */
bool has_tool_interface(const struct object *runtime) {
    return object_symbol(runtime, "__kmpc_fork_call", NULL) || object_symbol(runtime, "ompt_start_tool", NULL);
}

/* The loader lists itself after the preloaded libraries and the program's own, and before any that dlopen loads. */
struct objects searched_first(struct objects all) {
    const struct object *self = object_at(all, entries), *loader = object_at(all, (const void *)getauxval(AT_BASE));
    return (struct objects){self + 1, loader > self ? loader : self + 1};
}

const struct object *first_runtime(struct objects objects) {
    for (const struct object *object = objects.first; object < objects.end; object++)
        if (is_runtime(object))
            return object;
    return NULL;
}

void *first_symbol(struct objects objects, const char *name, const char *version) {
    void *symbol = NULL;
    for (const struct object *object = objects.first; object < objects.end && !symbol; object++)
        symbol = object_symbol(object, name, version);
    return symbol;
}

/* What a runtime lacks comes from another. Failing that, the caller has asked for no version. */
static void *find_function(struct objects all, struct objects first, const struct object *runtime, const struct entry *entry) {
    void *function = first_symbol(first, entry->name, entry->version);
    if (!function)
        function = object_symbol(runtime, entry->name, entry->version);
    for (const struct object *other = all.first; !function && other < all.end; other++)
        if (is_runtime(other))
            function = object_symbol(other, entry->name, entry->version);
    return function ? function : object_symbol(runtime, entry->name, NULL);
}

struct lookup {
    const void *address;
    bool is_private;
    gomp_function_t *functions[ENTRY_COUNT];
    struct gomp_queries ask;
    bool has_tool_interface;
};

static void look_up(struct objects objects, void *context) {
    struct lookup *lookup = context;
    struct objects first = lookup->is_private ? (struct objects){NULL, NULL} : searched_first(objects);
    const struct object *runtime = first_runtime(first) ? first_runtime(first) : object_at(objects, lookup->address);
    if (!runtime)
        return;
    for (size_t i = 0; i < ENTRY_COUNT; i++)
        *(void **)&lookup->functions[i] = find_function(objects, first, runtime, &entries[i]);
#define FIND_QUERY(name) (*(void **)&lookup->ask.name = object_symbol(runtime, #name, NULL))
    FIND_QUERY(omp_get_thread_num);
    FIND_QUERY(omp_get_num_threads);
    FIND_QUERY(omp_get_max_threads);
    FIND_QUERY(omp_get_team_num);
    FIND_QUERY(omp_get_num_teams);
    FIND_QUERY(omp_get_default_device);
    FIND_QUERY(omp_get_schedule);
    lookup->has_tool_interface = has_tool_interface(runtime);
}

static _Atomic(const struct gomp_runtime *) runtimes;
_Atomic(const struct gomp_tracer *) attached_tracer;

/* A runtime that was unloaded may have left its place to another, so every function is compared. */
static bool is_same(const struct gomp_runtime *runtime, const struct lookup *lookup) {
    for (size_t i = 0; i < ENTRY_COUNT; i++)
        if (runtime->bindings[i].real != lookup->functions[i])
            return false;
    return memcmp(&runtime->ask, &lookup->ask, sizeof lookup->ask) == 0;
}

static const struct gomp_runtime *find_runtime(const void *address, bool is_private) {
    struct lookup lookup = {.address = address, .is_private = is_private};
    with_objects(look_up, &lookup);
    for (const struct gomp_runtime *known = atomic_load(&runtimes); known; known = known->next)
        if (is_same(known, &lookup))
            return known;

    struct gomp_runtime *runtime = allocate_pages(sizeof *runtime);
    runtime->ask = lookup.ask;
    const struct gomp_probe *probe = lookup.has_tool_interface ? NULL : load_probe();
    runtime->tracer = probe ? probe->attach() : NULL;
    for (size_t i = 0; i < ENTRY_COUNT; i++)
        runtime->bindings[i] = (struct gomp_binding){lookup.functions[i], runtime, runtime->tracer, entries[i].variant};
    if (runtime->tracer)
        atomic_store(&attached_tracer, runtime->tracer);
    runtime->next = atomic_load(&runtimes);
    while (!atomic_compare_exchange_weak(&runtimes, &runtime->next, runtime))
        ;
    return runtime;
}

const struct gomp_runtime *runtime_at(const void *address) { return find_runtime(address, false); }
const struct gomp_runtime *private_runtime_at(const void *address) { return find_runtime(address, true); }
