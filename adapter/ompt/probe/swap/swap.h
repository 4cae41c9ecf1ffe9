/* What the files of the swap library share. swap.c has the overview. */
#ifndef WEFT_SWAP_H
#define WEFT_SWAP_H

#include <link.h>
#include <stdbool.h>
#include <stddef.h>

#pragma GCC visibility push(hidden)

/* object.c: reading an object that is mapped but may not be relocated yet. */

enum runtime { NO_RUNTIME, GCC_RUNTIME, LLVM_RUNTIME };

/* Tells an OpenMP runtime by its file name or SONAME. */
enum runtime runtime_named(const char *path);

enum runtime object_is(const struct link_map *object);
bool object_needs(const struct link_map *object, enum runtime runtime);
bool object_is_sanitized(const struct link_map *object);

/* Returns the bytes of thread-local storage that must be static. */
size_t object_static_tls(const struct link_map *object);

/* Returns a function that the object takes from GCC's runtime and that safe, a
 * list of "\nname@version\n", does not hold. Returns NULL if there is none. */
const char *object_unsafe_import(const struct link_map *object, const char *safe);

/* restart.c */

/* Reads a whole file, and ends it with a zero byte. Returns NULL on failure. */
char *read_file(const char *path, size_t *size);

/* Starts the program again with one variable changed. Returns only on failure.
 * It may be called only before any code of the program has run. */
void restart_with(const char *variable, const char *value);

#pragma GCC visibility pop
#endif
