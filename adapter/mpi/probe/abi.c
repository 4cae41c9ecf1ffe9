/* Telling which binary interface the program's MPI has. */
#include "abi.h"

static const struct mpi_abi mpich_abi = {
    .family = MPI_FAMILY_MPICH,
    .handle_size = sizeof(uint32_t), .handle_mask = UINT32_MAX,
    .comm_world = 0x44000000, .comm_self = 0x44000001, .comm_null = 0x04000000,
    .group_null = 0x08000000, .group_empty = 0x48000000,
    .request_null = 0x2c000000, .message_null = 0x2c000000, .message_no_proc = 0x6c000000,
    .datatype_null = 0x0c000000, .byte = 0x4c00010d, .no_op = 0x5800000e, .win_null = 0x20000000,
    .status_ignore = 1, .statuses_ignore = 1, .in_place = UINTPTR_MAX,
    .any_source = -2, .any_tag = -1, .proc_null = -1, .root = -3, .undefined = -32766,
    .err_in_status = 17, .err_pending = 18, .err_truncate = 14,
    .tag_ub = 0x64400001,
    .cart = 2, .graph = 1, .dist_graph = 3,
    .thread_multiple = 3,
    .status_size = 20, .source_offset = 8, .tag_offset = 12, .error_offset = 16,
};

/* Its handles are the addresses of objects, which are looked up. */
static const struct mpi_abi open_mpi_abi = {
    .family = MPI_FAMILY_OPEN_MPI,
    .handle_size = sizeof(void *), .handle_mask = UINTPTR_MAX,
    .status_ignore = 0, .statuses_ignore = 0, .in_place = 1,
    .any_source = -1, .any_tag = -1, .proc_null = -2, .root = -4, .undefined = -32766,
    .err_in_status = 18, .err_pending = 19, .err_truncate = 15,
    .tag_ub = 0,
    .cart = 1, .graph = 2, .dist_graph = 3,
    .thread_multiple = 3,
    .status_size = 24, .source_offset = 0, .tag_offset = 4, .error_offset = 8,
};

static const struct mpi_abi standard_abi = {
    .family = MPI_FAMILY_STANDARD,
    .handle_size = sizeof(void *), .handle_mask = UINTPTR_MAX,
    .comm_world = 0x101, .comm_self = 0x102, .comm_null = 0x100,
    .group_null = 0x108, .group_empty = 0x109,
    .request_null = 0x180, .message_null = 0x128, .message_no_proc = 0x129,
    .datatype_null = 0x200, .byte = 0x247, .no_op = 0x3d, .win_null = 0x110,
    .status_ignore = 0, .statuses_ignore = 0, .in_place = 1,
    .any_source = -1, .any_tag = -2, .proc_null = -3, .root = -4, .undefined = -32766,
    .err_in_status = 19, .err_pending = 18, .err_truncate = 15,
    .tag_ub = 501,
    .cart = 211, .graph = 212, .dist_graph = 213,
    .thread_multiple = 4096,
    .status_size = 32, .source_offset = 0, .tag_offset = 4, .error_offset = 8,
};

enum { NO_STANDARD_ABI = -1, KNOWN_STANDARD_ABI = 1 };

static int standard_abi_version(mpi_lookup *lookup) {
    int (*get_version)(int *major, int *minor) = lookup("PMPI_Abi_get_version");
    int major = NO_STANDARD_ABI, minor = NO_STANDARD_ABI;
    if (get_version)
        get_version(&major, &minor);
    return major;
}

static bool describe_standard_abi(mpi_lookup *lookup, struct mpi_abi *abi) {
    *abi = standard_abi;
    abi->get_elements = lookup("PMPI_Get_elements_c");
    if (!abi->get_elements)
        abi->get_elements = lookup("PMPI_Get_elements_x");
    return abi->get_elements != NULL;
}

static bool describe_open_mpi(mpi_lookup *lookup, struct mpi_abi *abi) {
    *abi = open_mpi_abi;
    const struct {
        mpi_word *handle;
        const char *object;
    } handles[] = {
        {&abi->comm_world, "ompi_mpi_comm_world"},
        {&abi->comm_self, "ompi_mpi_comm_self"},
        {&abi->comm_null, "ompi_mpi_comm_null"},
        {&abi->group_null, "ompi_mpi_group_null"},
        {&abi->group_empty, "ompi_mpi_group_empty"},
        {&abi->request_null, "ompi_request_null"},
        {&abi->message_null, "ompi_message_null"},
        {&abi->message_no_proc, "ompi_message_no_proc"},
        {&abi->datatype_null, "ompi_mpi_datatype_null"},
        {&abi->byte, "ompi_mpi_byte"},
        {&abi->no_op, "ompi_mpi_op_no_op"},
        {&abi->win_null, "ompi_mpi_win_null"},
    };
    for (size_t i = 0; i < sizeof handles / sizeof *handles; i++) {
        *handles[i].handle = (mpi_word)lookup(handles[i].object);
        if (!*handles[i].handle)
            return false;
    }
    return true;
}

/* A layer that has an ABI of its own may quote the version of the library under it. */
static bool is_like_mpich(mpi_lookup *lookup) {
    enum { LONGEST_VERSION = 8192 };
    static char version[LONGEST_VERSION + 1];
    int (*get_version)(char *version, int *length) = lookup("PMPI_Get_library_version");
    int length = 0;
    if (!get_version || get_version(version, &length) != 0)
        return false;
    bool is_translated = strstr(version, "MPItrampoline") || strstr(version, "MPIwrapper");
    return !is_translated && (strstr(version, "MPICH") || strstr(version, "MVAPICH") || strstr(version, "Intel(R) MPI"));
}

bool mpi_detect_abi(mpi_lookup *lookup, struct mpi_abi *abi) {
    int standard = standard_abi_version(lookup);
    if (standard >= KNOWN_STANDARD_ABI)
        return standard == KNOWN_STANDARD_ABI && describe_standard_abi(lookup, abi);
    if (lookup("ompi_mpi_comm_world"))
        return describe_open_mpi(lookup, abi);
    *abi = mpich_abi;
    return is_like_mpich(lookup);
}
