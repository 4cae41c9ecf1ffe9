/* Loading the probe, and getting on with other tools. */
#include "preload.h"

#include <dlfcn.h>
#include <stdlib.h>

static const char *probe_path(void) {
    const char *path = getenv("WEFT_OMPT_PROBE");
    return path && *path ? path : NULL;
}

static void *probe_symbol(const char *name) {
    static atomic_bool has_failed;
    /* An allocator that takes an OpenMP lock comes back here from inside dlopen. */
    static THREAD_LOCAL bool loading;
    if (loading || !probe_path() || atomic_load(&has_failed))
        return NULL;
    loading = true;
    void *probe = open_library(probe_path(), RTLD_NOW);
    void *symbol = probe ? dlsym(probe, name) : NULL;
    const char *why = symbol ? NULL : dlerror();
    if (why && !atomic_exchange(&has_failed, true))
        complain("weft cannot trace this program's OpenMP: ", why);
    loading = false;
    return symbol;
}

const struct gomp_probe *load_probe(void) {
    static _Atomic(const struct gomp_probe *) probe;
    if (!atomic_load(&probe))
        atomic_store(&probe, probe_symbol("weft_gomp_probe"));
    return atomic_load(&probe);
}

static void note_runtime(struct objects objects, void *found) {
    for (const struct object *object = objects.first; object < objects.end; object++)
        *(bool *)found |= is_runtime(object);
}

/* libgomp starts as it is loaded, and so does the initial task of a program that is linked with it.
 * That then holds all of the program's other spans, and the code before its first construct. */
__attribute__((constructor)) static void start_with_program(void) {
    bool has_runtime = false;
    with_objects(note_runtime, &has_runtime);
    const struct gomp_runtime *runtime = has_runtime ? runtime_of_importer(ENTRY_COUNT, NULL) : NULL;
    if (runtime && runtime->tracer)
        runtime->tracer->begin_initial_thread();
}

typedef void *start_tool_t(unsigned version, const char *runtime);

/* A script may have named another tool since weft did. */
static bool is_first_choice(void) {
    const char *tools = getenv("OMP_TOOL_LIBRARIES");
    return probe_path() && (!tools || !*tools || has_prefix(tools, probe_path()));
}

/* For runtimes that do not read OMP_TOOL_LIBRARIES. A tool that the program is linked
 * with, or that the user preloads, comes first as it would without this library. */
EXPORT void *ompt_start_tool(unsigned version, const char *runtime) {
    start_tool_t *other = (start_tool_t *)dlsym(RTLD_NEXT, "ompt_start_tool");
    if (!other)
        dlerror();
    void *tool = other ? other(version, runtime) : NULL;
    start_tool_t *ours = !tool && is_first_choice() ? (start_tool_t *)probe_symbol("ompt_start_tool") : NULL;
    return ours ? ours(version, runtime) : tool;
}
