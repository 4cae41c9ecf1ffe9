/* The two functions of the loader that weft stands in front of. */
#include "preload.h"

#include <dlfcn.h>

typedef void *dlopen_t(const char *path, int flags);
typedef int dlclose_t(void *handle);

static void *next_function(_Atomic(void *) *known, const char *name) {
    if (!atomic_load(known))
        atomic_store(known, dlsym(RTLD_NEXT, name));
    return atomic_load(known);
}

static dlopen_t *real_dlopen(void) {
    static _Atomic(void *) known;
    return (dlopen_t *)next_function(&known, "dlopen");
}

static dlclose_t *real_dlclose(void) {
    static _Atomic(void *) known;
    return (dlclose_t *)next_function(&known, "dlclose");
}

void *open_library(const char *path, int flags) { return real_dlopen()(path, flags); }

atomic_bool has_opened_globally;

static void find_offloading_libomp(struct objects objects, void *context) {
    const char *libomp = NULL;
    bool offloads = false;
    for (const struct object *object = objects.first; object < objects.end; object++) {
        if (!libomp && object_symbol(object, "ompt_libomp_connect", NULL))
            libomp = object->path;
        offloads |= object_symbol(object, "__tgt_register_lib", NULL) != NULL;
    }
    if (offloads && libomp)
        *(const char **)context = libomp;
}

/* libomptarget finds the tool by opening "libomp.so". That name is rarely on the search
 * path, and then no callback about devices ever comes, with no message. Adding a folder
 * to the path could bring in other libraries, or another libomp. */
static __attribute__((noinline)) const char *path_of_libomp(const char *path) {
    with_objects(find_offloading_libomp, &path);
    return path;
}

EXPORT void *dlopen(const char *path, int flags) {
    if (path && flags & RTLD_GLOBAL)
        atomic_store(&has_opened_globally, true);
    if (path && strcmp(path, "libomp.so") == 0)
        path = path_of_libomp(path);
    return real_dlopen()(path, flags);
}

EXPORT int dlclose(void *handle) {
    unsigned long long unloaded = count_unloaded();
    int result = real_dlclose()(handle);
    if (count_unloaded() != unloaded)
        forget_unloaded_modules();
    return result;
}
