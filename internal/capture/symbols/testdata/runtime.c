/* Stands for OpenMP's and SYCL's runtimes. Each entry point prints the address that a probe would record. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>

static void print(char *address) {
    Dl_info info;
    struct link_map *module;
    dladdr1(address, &info, (void **)&module, RTLD_DL_LINKMAP);
    printf("%lu\n", (unsigned long)address - module->l_addr);
}

void GOMP_parallel(char *body) { print(body + 1); }
void GOMP_barrier(void) { print(__builtin_return_address(0)); }
void enqueue(void) { print(__builtin_return_address(0)); }

/* The barrier is a jump, so the address that it prints is in the caller's module. */
void in_another_module(void) { GOMP_barrier(); }
