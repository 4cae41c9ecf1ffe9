/* What the preloaded library and the probe agree on. The first hooks the functions of the
 * program's MPI. The second is loaded at the first call, and records.
 *
 * Every parameter of a function in entries.h is an integer or a pointer, so both sides pass them
 * as machine words. The upper half of a word that holds an int is undefined. */
#ifndef WEFT_MPI_CONTRACT_H
#define WEFT_MPI_CONTRACT_H

#include "entries.h"

#include <stdbool.h>
#include <stdint.h>

#define MPI_ENUMERATE(name, ...) MPI_ENTRY_##name,
enum mpi_entry { MPI_ENTRIES(MPI_ENUMERATE) MPI_ENTRY_COUNT };

enum { MPI_MOST_ARGS = 13 };

typedef uintptr_t mpi_word;
typedef void mpi_function(void); /* to be cast to its own type */

/* A call of the program's, or of a PMPI tool's. Those that MPI makes of itself never get here, nor do
 * those of a callback inside another call. An error handler may leave a call, and its tracer, by longjmp. */
struct mpi_call {
    enum mpi_entry entry;
    mpi_function *real; /* what the call would have reached untraced; never NULL */
    const void *site;   /* its return address in the program's own code */
    mpi_word args[MPI_MOST_ARGS];
};

/* Makes the call exactly once, and returns its result. It may change the arguments first. */
typedef int mpi_tracer(struct mpi_call *call);

/* Returns a function or an object of the program's MPI by name, as the program would see it, or NULL.
 * It is never one of weft's own. */
typedef void *mpi_lookup(const char *name);

/* The probe exports this as weft_mpi_attach. It is called once, before any tracer, and perhaps before
 * MPI_Init. It fills in a tracer for each entry that it wants, and the others pass through.
 * It returns false, having said why if there is a reason, when it wants none. */
typedef bool mpi_attach(mpi_lookup *lookup, mpi_tracer *tracers[MPI_ENTRY_COUNT]);

/* The probe exports this as weft_mpi_note. It tells the user, and stores the text in the trace. */
typedef void mpi_note(const char *text);

#endif
