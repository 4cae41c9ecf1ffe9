/* Stands in for the probe, and prints each call that gets to it with the function that made it. */
#include "contract.h"

#include <dlfcn.h>
#include <stdio.h>

#define NAME(name, ...) #name,
static const char *const names[] = {MPI_ENTRIES(NAME)};

static int list(struct mpi_call *call) {
    Dl_info site;
    printf("> %s in %s\n", names[call->entry], dladdr(call->site, &site) ? site.dli_sname : NULL);
    const mpi_word *a = call->args;
    typedef mpi_word w;
    volatile int result = ((int (*)(w, w, w, w, w, w, w, w, w, w, w, w, w))call->real)(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12]);
    return result;
}

bool weft_mpi_attach(mpi_lookup *lookup, mpi_tracer *tracers[MPI_ENTRY_COUNT]) {
    int (*send)(long, long, long, long, long, long) = lookup("PMPI_Send");
    for (size_t i = 0; i < MPI_ENTRY_COUNT; i++)
        tracers[i] = list;
    return !lookup("PMPI_Recv") && send(1, 2, 0, 0, 0, 0) == 3;
}

void weft_mpi_note(const char *text) { printf("> %s\n", text); }
