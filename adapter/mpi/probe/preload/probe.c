/* Loading the probe at the first call, and telling it where the program's MPI has things. */
#include "preload.h"

#include <dlfcn.h>
#include <errno.h>
#include <sched.h>
#include <stdlib.h>

static mpi_tracer *tracers[MPI_ENTRY_COUNT], *no_tracers[MPI_ENTRY_COUNT];

static _Atomic(struct module *) traced_library;
static mpi_tracer *const *_Atomic settled_tracers; /* NULL until the probe has answered */
static struct module probe_module;

bool is_in_weft(const void *address) { return module_holds(&probe_module, address) || module_holds(&own_module, address); }

mpi_tracer *const *attached_tracers(void) {
    mpi_tracer *const *settled = atomic_load(&settled_tracers);
    return settled ? settled : no_tracers;
}

struct search {
    const char *name;
    void *found;
};

/* An executable has its own copy of each of a library's variables that it uses, and the original is then dead. */
static void search_library(struct objects objects, void *context) {
    struct search *search = context;
    bool is_function = has_prefix(search->name, "PMPI_") || has_prefix(search->name, "MPI_");
    if (!is_function)
        search->found = object_symbol(objects.first, search->name, NULL);
    const struct object *library = object_at(objects, (const void *)traced_library->start), *next = library;
    for (size_t i = 0; next && !search->found; next = object_needed(objects, library, i++))
        search->found = object_symbol(next, search->name, NULL);
}

static void *look_up(const char *name) {
    struct search search = {.name = name};
    with_objects(search_library, &search);
    const struct hook *hook = hook_of_stub(search.found);
    return hook ? (void *)hook->real : search.found;
}

static void locate_probe(struct objects objects, void *function) { locate_module(&probe_module, object_at(objects, function)); }

/* Returns NULL if this process is not to be traced, or cannot be. */
static void *find_in_probe(const char *name) {
    static atomic_bool has_failed;
    const char *path = getenv("WEFT_MPI_PROBE");
    if (!path || !*path || atomic_load(&has_failed))
        return NULL;
    void *probe = dlopen(path, RTLD_NOW);
    void *function = probe ? dlsym(probe, name) : NULL;
    const char *why = function ? NULL : dlerror();
    if (why && !atomic_exchange(&has_failed, true))
        complain("weft cannot trace this program's MPI: ", why);
    return function;
}

static mpi_tracer *const *attach_first(mpi_attach *attach) {
    if (attach)
        with_objects(locate_probe, (void *)attach);
    return attach && attach(look_up, tracers) ? tracers : no_tracers;
}

static void decline_another(void) {
    mpi_note *note = (mpi_note *)find_in_probe("weft_mpi_note");
    if (note)
        note("a process called a second MPI library, or loaded its MPI again; those calls are not recorded");
}

/* The probe is loaded before a thread claims the work, so that no thread waits for one that needs the loader's lock. */
mpi_tracer *const *attach_probe(struct module *library) {
    int error = errno;
    mpi_attach *attach = (mpi_attach *)find_in_probe("weft_mpi_attach");
    struct module *nobody = NULL;
    if (atomic_compare_exchange_strong(&traced_library, &nobody, library)) {
        mpi_tracer *const *chosen = attach_first(attach);
        atomic_store(&library->tracers, chosen);
        atomic_store(&settled_tracers, chosen);
    }
    while (!atomic_load(&settled_tracers))
        sched_yield();
    mpi_tracer *const *undecided = NULL;
    if (atomic_compare_exchange_strong(&library->tracers, &undecided, no_tracers))
        decline_another();
    errno = error;
    return atomic_load(&library->tracers);
}
