package main

// Where weft is linked against glibc, as by `go install`, each of its threads would reserve
// 64 MiB for malloc and a stack as large as `ulimit -s`, which some batch systems set as
// high as `ulimit -v`. Go starts threads before any Go code runs, so this cannot be in Go.
// The traced program inherits neither setting.

/*
#define _GNU_SOURCE
#include <malloc.h>
#include <pthread.h>

__attribute__((constructor)) static void keep_threads_small(void) {
#ifdef M_ARENA_MAX
    mallopt(M_ARENA_MAX, 1);
#endif
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 2 << 20); // glibc's own choice when stacks have no limit
    pthread_setattr_default_np(&small);
    pthread_attr_destroy(&small);
}
*/
import "C"
