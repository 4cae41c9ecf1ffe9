/* Learning that libraries have been loaded, and keeping the hooks out of what the loader tells the program. */
#include "preload.h"

#include <dlfcn.h>
#include <errno.h>

struct arrivals {
    const void *initialising;
    bool are_relocated, include_mpi;
};

static void look_at_arrival(const struct object *object, void *context) {
    struct arrivals *arrivals = context;
    arrivals->are_relocated |= segment_at(object, arrivals->initialising) != NULL;
    arrivals->include_mpi |= is_mpi_library(object);
}

/* The loader relocates all that one dlopen brings before it initialises any of it. If the object
 * that is being initialised is not among the new ones, another thread is still loading those. */
static void notice_arrivals(const void *initialising) {
    static _Atomic unsigned long long seen;
    unsigned long long loaded = count_loaded(), fresh = loaded - atomic_load(&seen);
    if (fresh == 0)
        return;
    struct arrivals arrivals = {.initialising = initialising};
    visit_latest_objects(fresh, look_at_arrival, &arrivals);
    if (!arrivals.are_relocated)
        return;
    atomic_store(&seen, loaded);
    if (!arrivals.include_mpi && !has_seen_mpi())
        return;
    int error = errno;
    examine_objects(fresh);
    errno = error;
}

/* The C library's start-up code, which is linked into every object, calls this before the object's
 * constructors if anything defines it. Wrapping dlopen would be later, and would change whose path it searches. */
EXPORT void __gmon_start__(void) { notice_arrivals(__builtin_return_address(0)); }

/* A program that was built for gprof has a __gmon_start__ of its own. */
__attribute__((constructor)) static void notice_startup(void) { notice_arrivals((const void *)notice_startup); }

typedef int dladdr_t(const void *address, Dl_info *info);

static void find_dladdr(struct objects objects, void *context) {
    void **found = context;
    for (const struct object *object = object_at(objects, (const void *)find_dladdr) + 1; !*found && object < objects.end; object++)
        *found = object_symbol(object, "dladdr", NULL);
}

static dladdr_t *real_dladdr(void) {
    static _Atomic(void *) known;
    void *found = atomic_load(&known);
    if (!found) {
        with_objects(find_dladdr, &found);
        atomic_store(&known, found);
    }
    return (dladdr_t *)found;
}

/* Programs find their MPI's file by the address of one of its functions, and name the frames of a stack. */
EXPORT int dladdr(const void *address, Dl_info *info) {
    const struct hook *hook = hook_of_stub(address);
    if (!real_dladdr()(hook ? (const void *)hook->real : address, info))
        return 0;
    const struct hook *named = hook;
    if (!named && !info->dli_sname && is_in_module(ROLE_LIBRARY | ROLE_FRONT, address))
        named = hook_of_code(address);
    if (named) {
        info->dli_sname = named->name;
        info->dli_saddr = hook ? (void *)address : (void *)named->real;
    }
    return 1;
}
