/* What the programs of this folder share.
 *
 * A comment such as "// 0: sent 1 t5 12B #1 | 1-2: ..." says what the calls of its line record on each
 * rank, or on all for "*". mpi_calls_test.go has the notation. A line without one records only spans. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD

#define CHECK(condition)                                                   \
    do {                                                                   \
        if (!(condition)) {                                                \
            fprintf(stderr, "line %d: not %s\n", __LINE__, #condition);    \
            exit(1);                                                       \
        }                                                                  \
    } while (0)

int rank, size;
int out[4096], in[4096];

static inline void find_rank(void) {
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
}

static inline int ints_in(const MPI_Status *status) {
    int count;
    MPI_Get_count(status, MPI_INT, &count);
    return count;
}
