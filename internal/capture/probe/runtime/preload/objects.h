/* What the preloaded libraries share: reading the executable and the libraries that are loaded.
 * dlsym is no use for this. It takes the lock that dlopen holds while constructors run, so the workers
 * of a region in a constructor would deadlock, and it cannot say what a library's calls are bound to. */
#ifndef WEFT_OBJECTS_H
#define WEFT_OBJECTS_H

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define EXPORT __attribute__((visibility("default")))
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

#pragma GCC visibility push(hidden)

struct object {
    const char *path, *file; /* empty for the executable */
    const char *soname;      /* may be NULL */
    uintptr_t bias, start, end;
    const ElfW(Phdr) *segments, *segments_end;
    const ElfW(Dyn) *dynamic; /* NULL if it has no dynamic section */
};

/* All of them, in the order in which they were loaded. */
struct objects {
    const struct object *first, *end;
};

/* Calls use, during which nothing is unloaded. It must not call dlopen, dlsym or malloc. */
void with_objects(void (*use)(struct objects objects, void *context), void *context);

/* Visits the objects that were loaded last, under the same rules. It makes no system call. */
void visit_latest_objects(size_t count, void (*visit)(const struct object *object, void *context), void *context);

/* These return how many objects the process has ever loaded, and unloaded. */
unsigned long long count_loaded(void);
unsigned long long count_unloaded(void);

/* Returns the segment of an object that holds an address, or NULL. An address between its start and
 * its end may be another object's: the kernel leaves 2 MB free between the segments of an old loader. */
const ElfW(Phdr) *segment_at(const struct object *object, const void *address);

/* Returns the object that holds an address, or NULL. */
const struct object *object_at(struct objects objects, const void *address);

/* Returns what an object gives a caller that asks for a name and a version, or NULL.
 * With no version, it is the default one. */
void *object_symbol(const struct object *object, const char *name, const char *version);

/* Visits the dynamic symbols that an object defines. */
void object_exports(const struct object *object, void (*visit)(const ElfW(Sym) * symbol, const char *name, void *context), void *context);

struct import {
    const char *name;
    const void *target; /* where its calls now go: into the object itself until a lazy one is bound */
    const void *slot;   /* what holds the target */
    size_t symbol;
    bool is_own; /* the object defines it, and still calls it through the loader */
};

void object_imports(const struct object *object, void (*visit)(struct import import, void *context), void *context);

/* Reports whether an object's calls are bound when they are first made, and not when it is loaded. */
bool object_binds_lazily(const struct object *object);

/* Returns the version that an import asks for, or NULL. */
const char *import_version(const struct object *object, struct import import);

/* Returns the library that an object names as the index-th that it needs, or NULL after the last.
 * One that is not loaded under that name is given as the object itself. */
const struct object *object_needed(struct objects objects, const struct object *object, size_t index);

/* Returns zeroed pages. Without any it ends the process, whose calls could not be passed on. */
void *allocate_pages(size_t size);

/* Writes a line to standard error, since the recorder can be reached only through the probe. */
void complain(const char *problem, const char *detail);

/* Ends the process as the loader does for a symbol that it cannot find. */
_Noreturn void fail(const char *problem, const char *detail);

static inline bool has_prefix(const char *text, const char *prefix) { return strncmp(text, prefix, strlen(prefix)) == 0; }

#pragma GCC visibility pop
#endif
