/* The functions of each runtime that has been called. */
#include "preload.h"

#define ENTRY_ROW(name, version, route, tracer, variant) {#name, #version, variant},
const struct entry entries[ENTRY_COUNT] = {GOMP_ENTRIES(ENTRY_ROW)};

enum gomp_entry entry_named(const char *name) {
    enum gomp_entry entry = 0;
    while (entry < ENTRY_COUNT && strcmp(entries[entry].name, name) != 0)
        entry++;
    return entry;
}

/* A caller that asks for no version takes the default one. The last resort is for a library
 * that was opened globally, and is no runtime. */
static void *find_function(const struct scope *scope, const struct entry *entry) {
    void *function = scope_symbol(scope, entry->name, entry->version);
    if (!function)
        function = scope_symbol(scope, entry->name, NULL);
    return function ? function : any_symbol(scope->all, entry->name, entry->version);
}

void find_functions(const struct scope *scope, struct functions *functions) {
    for (size_t i = 0; i < ENTRY_COUNT; i++)
        *(void **)&functions->entries[i] = find_function(scope, &entries[i]);
    const struct object *runtime = scope_runtime(scope);
    if (!runtime)
        return;
#define FIND_QUERY(name) (*(void **)&functions->ask.name = object_symbol(runtime, #name, NULL))
    FIND_QUERY(omp_get_team_num);
    FIND_QUERY(omp_get_num_teams);
    FIND_QUERY(omp_get_default_device);
    FIND_QUERY(omp_get_num_devices);
    FIND_QUERY(omp_get_proc_bind);
    bool has_basics = FIND_QUERY(omp_get_thread_num) && FIND_QUERY(omp_get_num_threads) && FIND_QUERY(omp_get_max_threads) &&
                      FIND_QUERY(omp_get_schedule);
    functions->is_libgomp = has_basics && !has_tool_interface(runtime);
}

static _Atomic(const struct gomp_runtime *) runtimes;
_Atomic(const struct gomp_tracer *) attached_tracer;

/* A runtime that was unloaded may have left its place to another, so every function is compared. */
static bool is_same(const struct gomp_runtime *runtime, const struct functions *functions) {
    for (size_t i = 0; i < ENTRY_COUNT; i++)
        if (runtime->bindings[i].real != functions->entries[i])
            return false;
    return memcmp(&runtime->ask, &functions->ask, sizeof functions->ask) == 0;
}

const struct gomp_runtime *runtime_with(const struct functions *functions) {
    for (const struct gomp_runtime *known = atomic_load(&runtimes); known; known = known->next)
        if (is_same(known, functions))
            return known;

    struct gomp_runtime *runtime = allocate_pages(sizeof *runtime);
    runtime->ask = functions->ask;
    const struct gomp_probe *probe = functions->is_libgomp ? load_probe() : NULL;
    runtime->tracer = probe ? probe->attach() : NULL;
    for (size_t i = 0; i < ENTRY_COUNT; i++)
        runtime->bindings[i] = (struct gomp_binding){functions->entries[i], runtime, runtime->tracer, entries[i].variant};
    if (runtime->tracer)
        atomic_store(&attached_tracer, runtime->tracer);
    runtime->next = atomic_load(&runtimes);
    while (!atomic_compare_exchange_weak(&runtimes, &runtime->next, runtime))
        ;
    return runtime;
}
