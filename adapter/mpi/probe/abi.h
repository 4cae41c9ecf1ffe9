/* What differs between the binary interfaces of MPI libraries. A test holds it against each one's mpi.h. */
#ifndef WEFT_MPI_ABI_H
#define WEFT_MPI_ABI_H

#include "contract.h"

#include <stddef.h>
#include <string.h>

#pragma GCC visibility push(hidden)

enum mpi_family { MPI_FAMILY_MPICH, MPI_FAMILY_OPEN_MPI, MPI_FAMILY_STANDARD };

enum { MPI_MOST_STATUS_BYTES = 32 };

struct mpi_abi {
    enum mpi_family family;

    /* Of every handle but a file's, which is always a pointer. */
    size_t handle_size;
    mpi_word handle_mask;

    /* These are as mpi_handle returns them. */
    mpi_word comm_world, comm_self, comm_null, group_null, group_empty, request_null, message_null, message_no_proc;
    mpi_word datatype_null, byte, no_op, win_null;

    mpi_word status_ignore, statuses_ignore, in_place;

    int any_source, any_tag, proc_null, root, undefined;
    int err_in_status, err_pending, err_truncate;
    int tag_ub;
    int cart, graph, dist_graph;
    int thread_multiple;

    size_t status_size, source_offset, tag_offset, error_offset;

    /* Only the standard ABI needs it, since that hides the count in a status. */
    int (*get_elements)(const void *status, mpi_word datatype, int64_t *count);
};

/* Fills in the ABI of the program's MPI, and returns false if it is not one of the three. MPI need not have started. */
bool mpi_detect_abi(mpi_lookup *lookup, struct mpi_abi *abi);

/* Returns the handle that an argument holds, without the undefined half of its word. */
static inline mpi_word mpi_handle(const struct mpi_abi *abi, mpi_word argument) { return argument & abi->handle_mask; }

/* Returns an element of an array of handles. */
static inline mpi_word mpi_handle_at(const struct mpi_abi *abi, const void *handles, size_t index) {
    return abi->handle_size == sizeof(uint32_t) ? ((const uint32_t *)handles)[index] : ((const mpi_word *)handles)[index];
}

static inline int mpi_status_field(const void *status, size_t offset) { return *(const int *)((const char *)status + offset); }

/* Returns how many bytes a receive got. */
static inline uint64_t mpi_status_bytes(const struct mpi_abi *abi, const void *status) {
    enum { MPICH_LOW = 0, MPICH_HIGH_AND_CANCELLED = 4, OPEN_MPI_COUNT = 16 };
    int64_t count = 0;
    switch (abi->family) {
    case MPI_FAMILY_MPICH:
        count = (uint32_t)mpi_status_field(status, MPICH_HIGH_AND_CANCELLED) >> 1;
        return (uint64_t)count << 32 | (uint32_t)mpi_status_field(status, MPICH_LOW);
    case MPI_FAMILY_OPEN_MPI:
        memcpy(&count, (const char *)status + OPEN_MPI_COUNT, sizeof count);
        return (uint64_t)count;
    default:
        abi->get_elements(status, abi->byte, &count);
        return count < 0 ? 0 : (uint64_t)count;
    }
}

#pragma GCC visibility pop
#endif
