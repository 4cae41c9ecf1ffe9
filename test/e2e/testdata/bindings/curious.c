/* Looks for MPI, and for functions that only some libraries have, in the ways that programs do. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#define WEAK(name) extern int name(void) __attribute__((weak));
WEAK(MPI_Init)
WEAK(PMPI_Init)
WEAK(MPI_Send)
WEAK(PMPI_Send)
WEAK(MPI_Send_c)
WEAK(mpi_send_)

static void describe(const char *name, int (*weak)(void)) {
    void *found = dlsym(RTLD_DEFAULT, name);
    const char *why = dlerror();
    Dl_info info = {.dli_fname = "/nowhere"};
    dladdr(found, &info);
    printf("%s: %d %d %d %d %s\n", name, weak != NULL, found == (void *)weak, why != NULL, info.dli_saddr == found, strrchr(info.dli_fname, '/') + 1);
}

int main(void) {
#define DESCRIBE(name) describe(#name, name)
    DESCRIBE(MPI_Init);
    DESCRIBE(PMPI_Init);
    DESCRIBE(MPI_Send_c);
    DESCRIBE(mpi_send_);
    int (*volatile outer)(void) = MPI_Send, (*volatile inner)(void) = PMPI_Send;
    printf("no tool: %d\n", outer == inner);
}
