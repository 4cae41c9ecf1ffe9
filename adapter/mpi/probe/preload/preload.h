/* The library that is preloaded into every descendant, to bring MPI's calls to the probe.
 *
 * It exports none of MPI's names, since that would satisfy the weak references and the dlsym
 * calls of a program that looks for them, and hide its stubs. It waits until the loader has brought
 * in a real MPI, and then points that library's own dynamic symbols at hooks. So the loader still
 * decides what each name means, and a name that does not exist untraced still does not.
 *
 * A call is recorded where it enters the MPI library. A front, which is a Fortran binding or a
 * PMPI tool, is hooked only to learn the program's call site, and is then jumped to.
 * A tool that is linked in statically cannot be hooked, so its MPI_Pcontrol pauses weft only if it calls
 * PMPI_Pcontrol.
 *
 * One difference can show: backtrace_symbols prints the frame of a hooked function with no name.
 *
 * Invariants:
 *
 *  1. A process without MPI pays for one look at each library, and makes no system call for it.
 *  2. It needs no particular version of the C library, so it loads wherever its path leads.
 *  3. Modules and hooks are written only inside with_objects, and so by one thread at a time.
 *     A hook is whole before any symbol points to it, and is reused only once its object is unloaded.
 *  4. Only one MPI library is ever traced: the first that is called.
 */
#ifndef WEFT_MPI_PRELOAD_H
#define WEFT_MPI_PRELOAD_H

#include "../contract.h"
#include "preload/objects.h"

#include <stdatomic.h>

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#pragma GCC visibility push(hidden)

/* names.c */

/* What a symbol is to MPI. */
struct name {
    enum mpi_entry entry; /* MPI_ENTRY_COUNT if it is nothing */
    enum mpi_entry plain; /* the same without _c, since a binding may call either */
    bool is_of_c;
};

/* Call it inside with_objects. */
struct name parse_name(const char *symbol);

/* Takes a symbol of an object that has an entry, and is not of C. */
bool is_spelled_for_fortran(const struct object *object, const char *symbol);

/* modules.c */

enum role {
    ROLE_NONE = 0,
    ROLE_LIBRARY = 1,
    ROLE_PLUGIN = 2, /* a part of the library that calls it by its public names */
    ROLE_FRONT = 4,
};

/* A loaded object that has to do with MPI. */
struct module {
    _Atomic uintptr_t start, end;
    _Atomic unsigned role;
    const ElfW(Sym) *hooked;            /* one of its symbols, which shows that it has not been loaded anew */
    mpi_tracer *const *_Atomic tracers; /* a library's, from its first call on */
};

static inline bool module_holds(const struct module *module, const void *address) {
    return atomic_load_explicit(&module->start, memory_order_relaxed) <= (uintptr_t)address &&
           (uintptr_t)address < atomic_load_explicit(&module->end, memory_order_relaxed);
}

/* Reports whether an address is in a module that has one of some roles. */
bool is_in_module(unsigned roles, const void *address);

extern atomic_bool has_plugins;
extern struct module own_module; /* this library, once there is an MPI */

void locate_module(struct module *module, const struct object *object);

/* Hooks what is new among the last few objects, or in all of them when MPI has just come. */
void examine_objects(size_t latest);

/* Reports whether the process has had an MPI library. */
bool has_seen_mpi(void);

bool is_mpi_library(const struct object *object);

/* hooks.c */

struct hook {
    mpi_function *handler; /* what its stub jumps to, having set current_hook */
    mpi_function *real;    /* NULL if the hook is free */
    struct module *module;
    const ElfW(Sym) *symbol;
    const char *name;
    enum mpi_entry entry, plain;
};

extern THREAD_LOCAL const struct hook *current_hook;

/* Returns the hook whose stub is at an address, or NULL. */
const struct hook *hook_of_stub(const void *address);

/* Returns the hook of the function that an address is in, or NULL. */
const struct hook *hook_of_code(const void *address);

/* Returns how many of MPI's functions an object defines that are not hooked yet. */
size_t count_unhooked(const struct object *object);

void hook_exports(const struct object *object, struct module *module);
void free_hooks(const struct module *module);

/* Gives an object's imports that were bound before they were hooked what they would get now. */
void rebind_imports(struct objects objects, const struct object *object);

/* pages.c */

uintptr_t page_start(uintptr_t address);

/* Pages that are writable for a while. */
struct unlocked {
    uintptr_t start, end;
    int protection; /* to restore */
};

/* Makes sure that a word of an object can be written, and returns false if it cannot. Start with zeroed pages. */
bool unlock_word(struct unlocked *pages, const struct object *object, const void *word);
void lock_pages(struct unlocked *pages);

/* calls.c */

/* Returns the handler for a function of a module. */
mpi_function *handler_for(enum role role, struct name name);

/* nesting.c */

/* A thread's outermost call of MPI. It lies on the stack, which an error handler may leave for good. */
struct guard {
    volatile uintptr_t canary;
};

static inline uintptr_t canary_of(const struct guard *guard) { return ~(uintptr_t)guard; }

/* Reports whether the call that set a guard has yet to return, as seen from a call whose guard would be inner. */
bool is_in_progress(const struct guard *outer, const struct guard *inner);

/* probe.c */

/* Returns the tracers of a library at its first call. All are NULL if it is not to be traced. */
mpi_tracer *const *attach_probe(struct module *library);

/* Returns those of the library that is traced, if there is one yet. */
mpi_tracer *const *attached_tracers(void);

/* Reports whether an address is in this library or in the probe. */
bool is_in_weft(const void *address);

#pragma GCC visibility pop
#endif
