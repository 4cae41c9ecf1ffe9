/* Where the loader would look for a library's symbols if weft were not there. */
#include "preload.h"

#include <sys/mman.h>

/* A tool that interposes as weft does has some of these, and not all. */
bool is_runtime(const struct object *object) {
    return object_symbol(object, "GOMP_barrier", NULL) && object_symbol(object, "omp_get_num_procs", NULL) &&
           object_symbol(object, "omp_get_wtick", NULL);
}

/* Without OMPT, libomp still has the first, and is still not libgomp. */
bool has_tool_interface(const struct object *runtime) {
    return object_symbol(runtime, "__kmpc_fork_call", NULL) || object_symbol(runtime, "ompt_start_tool", NULL);
}

static size_t scope_bytes(struct objects all) { return (size_t)(all.end - all.first) * sizeof(const struct object *); }

struct scope new_scope(struct objects all) {
    return (struct scope){.all = all, .self = object_at(all, entries), .members = allocate_pages(scope_bytes(all))};
}

void free_scope(struct scope *scope) { munmap(scope->members, scope_bytes(scope->all)); }

void scope_add(struct scope *scope, const struct object *object) {
    for (size_t i = 0; i < scope->count; i++)
        if (scope->members[i] == object)
            return;
    if (object)
        scope->members[scope->count++] = object;
}

/* Adds an object and all that it needs, breadth first. */
static void add_dependencies(struct scope *scope, const struct object *root) {
    size_t next = scope->count;
    scope_add(scope, root);
    for (; next < scope->count; next++) {
        const struct object *needed;
        for (size_t i = 0; (needed = object_needed(scope->all, scope->members[next], i)); i++)
            scope_add(scope, needed);
    }
}

/* They were loaded in the order of the search, and before any that dlopen loads. */
void scope_add_startup(struct scope *scope) {
    struct scope program = new_scope(scope->all);
    add_dependencies(&program, scope->all.first);
    const struct object *last = scope->self;
    for (size_t i = 0; i < program.count; i++)
        if (program.members[i] > last)
            last = program.members[i];
    free_scope(&program);
    for (const struct object *object = scope->self + 1; object <= last; object++)
        scope_add(scope, object);
}

/* Returns the library whose dlopen brought an object in. */
static const struct object *root_of(struct objects all, const struct object *object) {
    for (const struct object *earlier = all.first; earlier < object; earlier++) {
        const struct object *needed;
        for (size_t i = 0; (needed = object_needed(all, earlier, i)); i++)
            if (needed == object)
                return root_of(all, earlier);
    }
    return object;
}

void scope_add_group(struct scope *scope, const struct object *object) { add_dependencies(scope, root_of(scope->all, object)); }

const struct object *scope_runtime(const struct scope *scope) {
    for (size_t i = 0; i < scope->count; i++)
        if (scope->members[i] > scope->self && is_runtime(scope->members[i]))
            return scope->members[i];
    return NULL;
}

/* What comes before this library has had its turn. */
void *scope_symbol(const struct scope *scope, const char *name, const char *version) {
    void *symbol = NULL;
    for (size_t i = 0; i < scope->count && !symbol; i++)
        if (scope->members[i] > scope->self)
            symbol = object_symbol(scope->members[i], name, version);
    return symbol;
}

void *any_symbol(struct objects all, const char *name, const char *version) {
    void *symbol = NULL;
    for (const struct object *object = object_at(all, entries) + 1; object < all.end && !symbol; object++)
        symbol = object_symbol(object, name, version);
    return symbol;
}
