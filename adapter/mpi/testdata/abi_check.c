/* Holds what the probe makes of a library against that library's own header. It prints each difference. */
#include <mpi.h>

#include "../probe/abi.c"

#include <dlfcn.h>
#include <stdio.h>

static void *look_up(const char *name) { return dlsym(RTLD_DEFAULT, name); }

static void compare(const char *name, mpi_word declared, mpi_word real) {
    if (declared != real)
        printf("%s is %#lx, not %#lx\n", name, (unsigned long)real, (unsigned long)declared);
}

#define SAME(field, real) compare(#real, (mpi_word)abi.field, (mpi_word)(real))
#define SAME_HANDLE(field, type, real) SAME(handle_size, sizeof(type)), compare(#real, abi.field, mpi_handle_at(&abi, &(type){real}, 0))

int main(void) {
    struct mpi_abi abi;
    if (!mpi_detect_abi(look_up, &abi))
        return 1;
    SAME_HANDLE(comm_world, MPI_Comm, MPI_COMM_WORLD);
    SAME_HANDLE(comm_self, MPI_Comm, MPI_COMM_SELF);
    SAME_HANDLE(comm_null, MPI_Comm, MPI_COMM_NULL);
    SAME_HANDLE(group_null, MPI_Group, MPI_GROUP_NULL);
    SAME_HANDLE(group_empty, MPI_Group, MPI_GROUP_EMPTY);
    SAME_HANDLE(request_null, MPI_Request, MPI_REQUEST_NULL);
    SAME_HANDLE(message_null, MPI_Message, MPI_MESSAGE_NULL);
    SAME_HANDLE(message_no_proc, MPI_Message, MPI_MESSAGE_NO_PROC);
    SAME_HANDLE(datatype_null, MPI_Datatype, MPI_DATATYPE_NULL);
    SAME_HANDLE(byte, MPI_Datatype, MPI_BYTE);
    SAME_HANDLE(no_op, MPI_Op, MPI_NO_OP);
    SAME_HANDLE(win_null, MPI_Win, MPI_WIN_NULL);
    SAME(handle_mask, UINTPTR_MAX >> 8 * (sizeof(mpi_word) - sizeof(MPI_Comm)));
    SAME(status_ignore, MPI_STATUS_IGNORE);
    SAME(statuses_ignore, MPI_STATUSES_IGNORE);
    SAME(in_place, MPI_IN_PLACE);
    SAME(any_source, MPI_ANY_SOURCE);
    SAME(any_tag, MPI_ANY_TAG);
    SAME(proc_null, MPI_PROC_NULL);
    SAME(root, MPI_ROOT);
    SAME(undefined, MPI_UNDEFINED);
    SAME(err_in_status, MPI_ERR_IN_STATUS);
    SAME(err_pending, MPI_ERR_PENDING);
    SAME(err_truncate, MPI_ERR_TRUNCATE);
    SAME(tag_ub, MPI_TAG_UB);
    SAME(err_truncate, MPI_ERR_TRUNCATE);
    SAME(tag_ub, MPI_TAG_UB);
    SAME(cart, MPI_CART);
    SAME(graph, MPI_GRAPH);
    SAME(dist_graph, MPI_DIST_GRAPH);
    SAME(thread_multiple, MPI_THREAD_MULTIPLE);
    SAME(status_size, sizeof(MPI_Status));
    SAME(source_offset, offsetof(MPI_Status, MPI_SOURCE));
    SAME(tag_offset, offsetof(MPI_Status, MPI_TAG));
    SAME(error_offset, offsetof(MPI_Status, MPI_ERROR));
    _Static_assert(sizeof(MPI_Status) <= MPI_MOST_STATUS_BYTES, "the probe has room for one");

    MPI_Init(NULL, NULL);
    const MPI_Count sizes[] = {0, 12, 3000000000, 70000000001};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        MPI_Status status = {0};
        MPI_Status_set_cancelled(&status, i % 2);
        MPI_Status_set_elements_x(&status, MPI_BYTE, sizes[i]);
        compare("the size in a status", mpi_status_bytes(&abi, &status), sizes[i]);
    }
    MPI_Finalize();
    printf("family %d\n", abi.family);
}
