/* What the runtime uses of Linux and glibc that the headers of glibc 2.17 lack.
 *
 * Probes that were built on an old system also run on new ones. So nothing here is chosen
 * by the version of the headers: it is asked of the kernel or the loader as the program runs. */
#ifndef WEFT_COMPAT_H
#define WEFT_COMPAT_H

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Sealed memory files came with Linux 3.17, and their names with glibc 2.27. */
#ifndef MFD_CLOEXEC
#define MFD_CLOEXEC 1
#define MFD_ALLOW_SEALING 2
#endif

#ifndef F_ADD_SEALS
#define F_ADD_SEALS 1033
#define F_SEAL_SHRINK 2
#define F_SEAL_GROW 4
#endif

#if !defined(__NR_memfd_create) && defined(__x86_64__)
#define __NR_memfd_create 319
#elif !defined(__NR_memfd_create) && defined(__aarch64__)
#define __NR_memfd_create 279
#endif

static inline int create_memory_file(const char *name, unsigned flags) { return (int)syscall(__NR_memfd_create, name, flags); }

/* glibc's struct dl_find_object. */
struct found_object {
    uint64_t flags;
    void *start, *end;
    struct link_map *map;
    uint64_t unused[8];
};

#ifdef DLFO_EH_SEGMENT_TYPE
_Static_assert(sizeof(struct found_object) >= sizeof(struct dl_find_object), "the loader may fill all of it");
_Static_assert(offsetof(struct found_object, start) == offsetof(struct dl_find_object, dlfo_map_start), "as in dlfcn.h");
_Static_assert(offsetof(struct found_object, map) == offsetof(struct dl_find_object, dlfo_link_map), "as in dlfcn.h");
#endif

/* Finds the object that holds an address, with no lock, and returns 0. It is NULL before glibc 2.35. */
extern int find_object(const void *address, struct found_object *found) __asm__("_dl_find_object") __attribute__((weak));

#endif
