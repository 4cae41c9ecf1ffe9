/* The library of toy.h, or with a macro its binding for Fortran, or a plugin. */
#include "toy.h"

#include <stdarg.h>
#include <string.h>

#if defined(BINDING)

void mpi_rget_accumulate_(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k, long l, long m, int *error) {
    *error = MPI_Rget_accumulate(a, b, c, d, e, f, g, h, i, j, k, l, m);
}

/* With no communicator, it never gets to the library. */
void pmpi_barrier_(const long *comm, int *error) { *error = comm ? PMPI_Barrier(*comm) : 0; }

void mpi_barrier_f08_(const long *comm) {
    int error;
    pmpi_barrier_(comm, &error);
}

/* Only its name is like a binding's. */
double mpi_reduce(double a, double b) { return a - b; }

#elif defined(PLUGIN)

int plugin_work(void) { return PMPI_Barrier(0) + 1; }

#else

#define WEAK_TWIN(name) extern __typeof__(PMPI_##name) MPI_##name __attribute__((weak, alias("PMPI_" #name)));

int PMPI_Init(int *argc, char ***argv) { return argc || argv; }

int PMPI_Get_library_version(char *version, int *length) {
    *length = (int)strlen(strcpy(version, "Toy MPI 1.0"));
    return 0;
}

int PMPI_Send(long a, long b, long c, long d, long e, long f) { return (int)(a + b + c + d + e + f); }

/* It jumps to another function. */
int PMPI_Barrier(long comm) { return MPI_Send(comm, 0, 0, 0, 0, 0); }

/* This is not interposed, and calls what is. */
int PMPI_Comm_rank(long comm, int *rank) { return *rank = MPI_Barrier(comm); }

int PMPI_Rget_accumulate(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k, long l, long m) {
    return printf("%ld %ld %ld %ld %ld %ld %ld %ld %ld %ld %ld %ld %ld\n", a, b, c, d, e, f, g, h, i, j, k, l, m);
}

int PMPI_Pcontrol(int level, ...) {
    va_list args;
    va_start(args, level);
    vprintf(va_arg(args, const char *), args);
    va_end(args);
    return level;
}

int PMPI_Wait(void (*callback)(void), void *unused) {
    callback();
    return unused != NULL;
}

WEAK_TWIN(Init)
WEAK_TWIN(Send)
WEAK_TWIN(Barrier)
WEAK_TWIN(Comm_rank)
WEAK_TWIN(Rget_accumulate)
WEAK_TWIN(Pcontrol)
WEAK_TWIN(Wait)

#endif
