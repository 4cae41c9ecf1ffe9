/* The library that is preloaded into every descendant. It defines libgomp's entry points, and
 * passes each call to the runtime that would have got it untraced: through the probe if that is
 * libgomp, and directly if it has a tool interface of its own.
 *
 * Invariants:
 *
 *  1. A process without OpenMP pays for one look at its libraries, and loads nothing more.
 *  2. It needs no particular version of the C library, so it loads wherever its path leads.
 *  3. It takes no lock of its own. Modules and runtimes are published whole and never freed,
 *     and two threads that race only do the same work twice.
 *  4. Once the probe is loaded, the lock of dlopen is taken only to ask whether a runtime
 *     that is not a module's own was opened globally.
 *  5. A call that it only passes on is a jump, unless entries.c says otherwise. libomp names
 *     constructs by their return address, and dlopen searches its caller's path.
 */
#ifndef WEFT_PRELOAD_H
#define WEFT_PRELOAD_H

#include "../gomp/contract.h"
#include "preload/objects.h"

#include <stdatomic.h>
#include <string.h>

#pragma GCC visibility push(hidden)

/* scope.c */

bool is_runtime(const struct object *object);
bool has_tool_interface(const struct object *runtime);

/* Objects in the order in which they are searched. It lasts no longer than its call of with_objects. */
struct scope {
    struct objects all;
    const struct object *self; /* this library */
    const struct object **members;
    size_t count;
};

struct scope new_scope(struct objects all);
void free_scope(struct scope *scope);

/* These add one object, unless it is NULL; those that the program started with; and those that
 * the dlopen which loaded an object asked for. */
void scope_add(struct scope *scope, const struct object *object);
void scope_add_startup(struct scope *scope);
void scope_add_group(struct scope *scope, const struct object *object);

/* These return the first, or NULL. */
const struct object *scope_runtime(const struct scope *scope);
void *scope_symbol(const struct scope *scope, const char *name, const char *version);
void *any_symbol(struct objects all, const char *name, const char *version);

/* runtimes.c */

extern const struct entry {
    const char *name, *version;
    unsigned variant;
} entries[ENTRY_COUNT];

/* Returns the entry with a name, or ENTRY_COUNT. */
enum gomp_entry entry_named(const char *name);

extern _Atomic(const struct gomp_tracer *) attached_tracer; /* NULL until some runtime has it */

/* What the calls of some module reach. */
struct functions {
    gomp_function_t *entries[ENTRY_COUNT];
    struct gomp_queries ask;
    bool is_libgomp;
};

void find_functions(const struct scope *scope, struct functions *functions);

/* Returns the runtime that has those functions. It may load the probe, so call it outside with_objects. */
const struct gomp_runtime *runtime_with(const struct functions *functions);

/* modules.c */

/* An object that has made a call. */
struct module {
    uintptr_t start, end;
    const struct gomp_runtime *runtime; /* NULL if it imports nothing of OpenMP's */
    bool is_runtime;
    bool imports[ENTRY_COUNT];
    atomic_bool is_current;
    struct module *next;
};

static inline bool module_holds(const struct module *module, const void *address) {
    return module->start <= (uintptr_t)address && (uintptr_t)address < module->end &&
           atomic_load_explicit(&module->is_current, memory_order_relaxed);
}

const struct module *module_at(const void *address);

/* Guesses at the maker of a call that was a jump. Returns the runtime of some module that imports
 * an entry, which is the preferred one if that will do; or NULL.
 * With ENTRY_COUNT, any import of OpenMP's counts. */
const struct gomp_runtime *runtime_of_importer(enum gomp_entry entry, const struct gomp_runtime *preferred);

/* Is called when an object has been unloaded, and another may take its addresses. */
void forget_unloaded_modules(void);

static inline bool is_of_openmp(const char *name) {
    return (name[0] == 'G' && has_prefix(name, "GOMP_")) || (name[0] == 'o' && has_prefix(name, "omp_"));
}

/* entries.c */

/* Returns the runtime of a call that may have been a jump, or NULL if none is loaded. Among several
 * it can be wrong, if one library jumps and returns to another that has a different runtime. */
const struct gomp_runtime *route_by_importer(enum gomp_entry entry, const void *caller);

/* Entry points are exported under versions that are not the default. The loader binds a call
 * that asks for one, but dlsym does not find it: to a program that looks, there is no OpenMP
 * unless it has loaded some. The label makes the name of an alias, which versions.map hides. */
#define EXPORT_AS(function, name, label, version)                                                \
    extern EXPORT __typeof__(function) weft_as_##label##_##name __attribute__((alias(#function))); \
    __asm__(".symver weft_as_" #label "_" #name "," #name "@" #version);

/* loader.c */

/* The real dlopen. */
void *open_library(const char *path, int flags);

/* Whether the program has ever asked dlopen to add a library to every search. */
extern atomic_bool has_opened_globally;

/* probe.c */

/* Loads the probe. Returns NULL if it cannot be. */
const struct gomp_probe *load_probe(void);

/* Only libweft-swap.so has these. The first returns the runtime that a module gets in place
 * of its own, which may be that. The second fixes the flags of a task. */
__attribute__((weak)) const struct gomp_runtime *swap_runtime(const struct gomp_runtime *own, const void *module);
__attribute__((weak)) unsigned swap_task_flags(unsigned flags, void **depend);

#pragma GCC visibility pop
#endif
