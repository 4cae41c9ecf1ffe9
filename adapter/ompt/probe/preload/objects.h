/* Reading the executable and the libraries that are loaded. dlsym is no use for this: it takes
 * the lock that dlopen holds while constructors run, so the workers of a region in a constructor
 * would deadlock, and it cannot say what a library's calls are bound to. */
#ifndef WEFT_OBJECTS_H
#define WEFT_OBJECTS_H

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

struct object {
    const char *path; /* empty for the executable */
    uintptr_t bias, start, end;
    const ElfW(Dyn) *dynamic; /* NULL if it has no dynamic section */
};

/* All of them, in the order in which they were loaded. */
struct objects {
    const struct object *first, *end;
};

/* Calls use, during which nothing is unloaded. It must not call dlopen, dlsym or malloc. */
void with_objects(void (*use)(struct objects objects, void *context), void *context);

/* Returns how many objects the process has ever unloaded. */
unsigned long long count_unloaded(void);

/* Returns the object that holds an address, or NULL. */
const struct object *object_at(struct objects objects, const void *address);

/* Returns what an object gives a caller that asks for a name and a version, or NULL.
 * With no version, it is the default one. */
void *object_symbol(const struct object *object, const char *name, const char *version);

/* Calls visit for each function that an object imports, with the address that its calls now go to. */
void object_imports(const struct object *object, void (*visit)(const char *name, const void *target, void *context),
                    void *context);

/* Reports whether an object names a library as one that it needs. */
bool object_needs(const struct object *object, const struct object *library);

/* Returns zeroed pages. Without any it ends the process, whose calls could not be passed on. */
void *allocate_pages(size_t size);

/* Writes a line to standard error, since the recorder can be reached only through the probe. */
void complain(const char *problem, const char *detail);

/* Ends the process as the loader does for a symbol that it cannot find. */
_Noreturn void fail(const char *problem, const char *detail);

#pragma GCC visibility pop
#endif
