/* Which of the loaded objects have to do with MPI. */
#include "preload.h"

enum { MOST_MODULES = 64 };

static struct module modules[MOST_MODULES];
static _Atomic size_t module_count; /* none after these has been used */

atomic_bool has_plugins;
struct module own_module;

void locate_module(struct module *module, const struct object *object) {
    module->start = object->start;
    module->end = object->end;
}

bool has_seen_mpi(void) { return atomic_load(&module_count) > 0; }

bool is_in_module(unsigned roles, const void *address) {
    const struct module *end = modules + atomic_load_explicit(&module_count, memory_order_acquire);
    for (const struct module *module = modules; module < end; module++)
        if (module_holds(module, address) && atomic_load_explicit(&module->role, memory_order_relaxed) & roles)
            return true;
    return false;
}

/* The executable's calls of its own functions do not go through the loader, so only a part could be traced. */
static bool is_executable(const struct object *object) { return object->path[0] == '\0'; }

/* Stubs have no profiling interface. */
bool is_mpi_library(const struct object *object) { return !is_executable(object) && object_symbol(object, "PMPI_Init", NULL); }

static void note_mpi_import(struct import import, void *found) { *(bool *)found |= parse_name(import.name).is_of_c; }

/* Open MPI's components may be libraries of their own. ROMIO is one that calls MPI. */
static bool is_plugin(const struct object *object) {
    bool imports_mpi = false;
    if (has_prefix(object->file, "mca_"))
        object_imports(object, note_mpi_import, &imports_mpi);
    return imports_mpi;
}

static enum role role_of(const struct object *object) {
    if (is_executable(object))
        return ROLE_NONE;
    if (count_unhooked(object) > 0)
        return is_mpi_library(object) ? ROLE_LIBRARY : ROLE_FRONT;
    return is_plugin(object) ? ROLE_PLUGIN : ROLE_NONE;
}

static void add_module(const struct object *object, enum role role) {
    struct module *module = modules;
    while (module < modules + MOST_MODULES && module->role != ROLE_NONE)
        module++;
    if (module == modules + MOST_MODULES) {
        complain("weft cannot trace all of this program's MPI: ", "the process has too many libraries that define MPI's functions");
        return;
    }
    locate_module(module, object);
    module->hooked = NULL;
    module->tracers = NULL;
    module->role = role;
    if (module == modules + module_count)
        module_count++;
    if (role == ROLE_PLUGIN)
        has_plugins = true;
    else
        hook_exports(object, module);
}

static bool is_still_loaded(struct objects objects, const struct module *module) {
    const struct object *object = object_at(objects, (const void *)module->start);
    if (!object || object->start != module->start || object->end != module->end)
        return false;
    if (module->role == ROLE_PLUGIN)
        return is_plugin(object);
    if (!module->hooked) /* it could not be, and that has been said */
        return true;
    return segment_at(object, module->hooked) && hook_of_stub((const void *)(object->bias + module->hooked->st_value));
}

static void forget_unloaded(struct objects objects) {
    for (struct module *module = modules; module < modules + module_count; module++) {
        if (module->role == ROLE_NONE || is_still_loaded(objects, module))
            continue;
        module->role = ROLE_NONE;
        free_hooks(module);
    }
}

static void examine_latest(struct objects objects, void *context) {
    size_t latest = *(const size_t *)context;
    bool wants_all = !has_seen_mpi() || latest > (size_t)(objects.end - objects.first);
    const struct object *first = wants_all ? objects.first : objects.end - latest;
    locate_module(&own_module, object_at(objects, &own_module));
    forget_unloaded(objects);
    bool has_new_hooks = false;
    for (const struct object *object = first; object < objects.end; object++) {
        bool is_known = is_in_module(ROLE_LIBRARY | ROLE_PLUGIN | ROLE_FRONT, (const void *)object->start);
        enum role role = is_known ? ROLE_NONE : role_of(object);
        if (role != ROLE_NONE)
            add_module(object, role);
        has_new_hooks |= role == ROLE_LIBRARY || role == ROLE_FRONT;
    }
    for (const struct object *object = first; has_new_hooks && object < objects.end; object++)
        rebind_imports(objects, object);
}

void examine_objects(size_t latest) { with_objects(examine_latest, &latest); }
