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
 *  4. Only a process with several runtimes may take the lock of dlopen after its first call.
 *  5. A call that it only passes on is a jump, unless entries.c says otherwise. libomp names
 *     constructs by their return address, and dlopen searches its caller's path.
 */
#ifndef WEFT_PRELOAD_H
#define WEFT_PRELOAD_H

#include "../gomp/contract.h"
#include "objects.h"

#include <stdatomic.h>
#include <string.h>

#define EXPORT __attribute__((visibility("default")))
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

#pragma GCC visibility push(hidden)

/* runtimes.c */

extern const struct entry {
    const char *name, *version;
    unsigned variant;
} entries[ENTRY_COUNT];

/* Returns the entry with a name, or ENTRY_COUNT. */
enum gomp_entry entry_named(const char *name);

bool is_runtime(const struct object *object);
bool has_tool_interface(const struct object *runtime);

/* Returns the objects that follow this library in every search for a symbol. */
struct objects searched_first(struct objects all);

/* These return NULL if there is none. */
const struct object *first_runtime(struct objects objects);
void *first_symbol(struct objects objects, const char *name, const char *version);

extern _Atomic(const struct gomp_tracer *) attached_tracer; /* NULL until some runtime has it */

/* Returns the runtime that holds an address, as the program's libraries reach it. */
const struct gomp_runtime *runtime_at(const void *address);

/* Returns the same for a runtime that only weft has loaded. */
const struct gomp_runtime *private_runtime_at(const void *address);

/* modules.c */

/* An object that has made a call. */
struct module {
    uintptr_t start, end;
    const struct gomp_runtime *runtime; /* NULL if it imports nothing of OpenMP's */
    bool is_runtime;
    bool imports[ENTRY_COUNT];
    _Atomic uint64_t epoch; /* it is out of date unless this is the current one */
    struct module *next;
};

extern _Atomic uint64_t current_epoch;

static inline bool module_is_current(const struct module *module) {
    return atomic_load_explicit(&module->epoch, memory_order_relaxed) == atomic_load_explicit(&current_epoch, memory_order_relaxed);
}

static inline bool module_holds(const struct module *module, const void *address) {
    return module->start <= (uintptr_t)address && (uintptr_t)address < module->end && module_is_current(module);
}

const struct module *module_at(const void *address);

/* Returns the runtime of some module that imports an entry, which is the preferred one if
 * that will do; or NULL. With ENTRY_COUNT, any import of OpenMP's counts. */
const struct gomp_runtime *runtime_of_importer(enum gomp_entry entry, const struct gomp_runtime *preferred);

/* Is called when an object has been unloaded, and another may take its addresses. */
void forget_modules(void);

static inline bool has_prefix(const char *text, const char *prefix) { return strncmp(text, prefix, strlen(prefix)) == 0; }

static inline bool is_of_openmp(const char *name) {
    return (name[0] == 'G' && has_prefix(name, "GOMP_")) || (name[0] == 'o' && has_prefix(name, "omp_"));
}

/* entries.c */

/* Returns the runtime of a call that may have been a jump, or NULL if none is loaded. */
const struct gomp_runtime *route_by_importer(enum gomp_entry entry, const void *caller);

/* Entry points are exported under versions that are not the default. The loader binds a call
 * that asks for one, but dlsym does not find it: to a program that looks, there is no OpenMP
 * unless it has loaded some. The label makes the name of an alias, which versions.map hides. */
#define EXPORT_AS(function, name, label, version)                                                \
    extern EXPORT __typeof__(function) weft_as_##label##_##name __attribute__((alias(#function))); \
    __asm__(".symver weft_as_" #label "_" #name "," #name "@" #version);

/* loader.c */

/* The real dlopen and dlclose. */
void *open_library(const char *path, int flags);
void close_library(void *handle);

/* probe.c */

/* Loads the probe. Returns NULL if it cannot be. */
const struct gomp_probe *load_probe(void);

/* Only libweft-swap.so has these. The first returns the runtime that a module gets in place
 * of its own, which may be that. The second mends the flags of a task. */
__attribute__((weak)) const struct gomp_runtime *swap_runtime(const struct gomp_runtime *own, const void *module);
__attribute__((weak)) unsigned swap_task_flags(unsigned flags, void **depend);

#pragma GCC visibility pop
#endif
