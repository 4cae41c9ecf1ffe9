/* Which runtime each object's calls were meant for. A process can have several: Python's
 * wheels each bring a copy, and what a library gets depends on how and when it was loaded. */
#include "preload.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <sys/mman.h>

_Atomic uint64_t current_epoch = 1;
static _Atomic(struct module *) modules;

void forget_modules(void) { atomic_fetch_add(&current_epoch, 1); }

struct inquiry {
    const void *address;
    struct objects objects;
    struct module module;
    bool uses_openmp;
    const void *runtime; /* an address in it, if that is settled */
    char *opened;        /* if it is one of several, the library that dlopen was asked for */
};

static void note_import(const char *name, const void *target, void *context) {
    struct inquiry *inquiry = context;
    if (!is_of_openmp(name))
        return;
    inquiry->uses_openmp = true;
    enum gomp_entry entry = entry_named(name);
    if (entry < ENTRY_COUNT)
        inquiry->module.imports[entry] = true;
    /* A function that weft leaves alone, once it is bound, shows what the loader chose. Where
     * two runtimes share the work, the later has only what the earlier lacks. */
    const struct object *bound_to = object_at(inquiry->objects, target);
    bool is_earliest = !inquiry->runtime || bound_to < object_at(inquiry->objects, inquiry->runtime);
    if (bound_to && is_earliest && is_runtime(bound_to))
        inquiry->runtime = target;
}

/* Returns the library whose dlopen brought an object in. Its dependencies are where the object looks. */
static const struct object *root_of(struct objects objects, const struct object *object) {
    for (const struct object *earlier = objects.first; earlier < object; earlier++)
        if (object_needs(earlier, object))
            return root_of(objects, earlier);
    return object;
}

static void inquire(struct objects objects, void *context) {
    struct inquiry *inquiry = context;
    const struct object *object = object_at(objects, inquiry->address);
    if (!object) /* code that was made at run time */
        return;
    inquiry->objects = objects;
    inquiry->module.start = object->start;
    inquiry->module.end = object->end;
    if (is_runtime(object)) { /* it called a body, which ended in a jump */
        inquiry->module.is_runtime = true;
        inquiry->runtime = inquiry->address;
        return;
    }
    object_imports(object, note_import, inquiry);
    if (inquiry->runtime || !inquiry->uses_openmp)
        return;
    const struct object *runtime = first_runtime(objects);
    bool is_only = runtime && !first_runtime((struct objects){runtime + 1, objects.end});
    if (is_only || (runtime && runtime == first_runtime(searched_first(objects))))
        inquiry->runtime = (const void *)runtime->start;
    else if (runtime)
        inquiry->opened = strncpy(allocate_pages(PATH_MAX), root_of(objects, object)->path, PATH_MAX - 1);
}

/* Searches as the loader would now. dlsym does not see weft's own entry points. */
static const void *search_scope(const char *opened) {
    static const char witness[] = "GOMP_atomic_start";
    const void *found = dlsym(RTLD_DEFAULT, witness);
    void *library = found || !opened[0] ? NULL : open_library(opened, RTLD_LAZY | RTLD_NOLOAD);
    if (library) {
        found = dlsym(library, witness);
        close_library(library);
    }
    dlerror(); /* or the program would find weft's */
    return found;
}

static bool is_same_module(const struct module *a, const struct module *b) {
    bool same_place = a->start == b->start && a->end == b->end;
    return same_place && a->runtime == b->runtime && memcmp(a->imports, b->imports, sizeof a->imports) == 0;
}

/* A library that is loaded again and again gets its old entry back. */
static const struct module *publish(const struct module *found, uint64_t epoch) {
    struct module *module = atomic_load(&modules);
    while (module && !is_same_module(module, found))
        module = module->next;
    if (!module) {
        module = allocate_pages(sizeof *module);
        memcpy(module, found, offsetof(struct module, epoch));
        module->next = atomic_load(&modules);
        while (!atomic_compare_exchange_weak(&modules, &module->next, module))
            ;
    }
    atomic_store(&module->epoch, epoch);
    return module;
}

static __attribute__((noinline)) const struct module *examine_module(const void *address) {
    int error = errno;
    uint64_t epoch = atomic_load(&current_epoch);
    struct inquiry inquiry = {.address = address, .module = {.start = (uintptr_t)address, .end = (uintptr_t)address + 1}};
    with_objects(inquire, &inquiry);
    if (inquiry.opened) {
        inquiry.runtime = search_scope(inquiry.opened);
        munmap(inquiry.opened, PATH_MAX);
    }
    if (inquiry.runtime)
        inquiry.module.runtime = runtime_at(inquiry.runtime);
    if (inquiry.runtime && swap_runtime)
        inquiry.module.runtime = swap_runtime(inquiry.module.runtime, address);
    const struct module *module = publish(&inquiry.module, epoch);
    errno = error;
    return module;
}

const struct module *module_at(const void *address) {
    for (const struct module *module = atomic_load(&modules); module; module = module->next)
        if (module_holds(module, address))
            return module;
    return examine_module(address);
}

static const struct gomp_runtime *known_importer(enum gomp_entry entry, const struct gomp_runtime *preferred) {
    const struct gomp_runtime *found = NULL;
    for (const struct module *module = atomic_load(&modules); module; module = module->next) {
        bool imports = module->runtime && (entry == ENTRY_COUNT || module->imports[entry]);
        if (imports && module_is_current(module) && (!found || found != preferred))
            found = module->runtime;
    }
    return found;
}

struct importer_search {
    enum gomp_entry entry;
    const struct object *object;
    const void *found;
};

static void note_importer(const char *name, const void *target, void *context) {
    (void)target;
    struct importer_search *search = context;
    if (is_of_openmp(name) && (search->entry == ENTRY_COUNT || strcmp(name, entries[search->entry].name) == 0))
        search->found = (const void *)search->object->start;
}

/* The latest is the likeliest to be one that has made no call yet. */
static void find_importer(struct objects objects, void *context) {
    struct importer_search *search = context;
    for (search->object = objects.end - 1; !search->found && search->object >= objects.first; search->object--)
        object_imports(search->object, note_importer, search);
}

const struct gomp_runtime *runtime_of_importer(enum gomp_entry entry, const struct gomp_runtime *preferred) {
    const struct gomp_runtime *known = known_importer(entry, preferred);
    if (known)
        return known;
    struct importer_search search = {.entry = entry};
    with_objects(find_importer, &search);
    return search.found ? module_at(search.found)->runtime : NULL;
}
