/* One-sided calls and files, on two ranks whose order is reversed. */
#include "common.h"

static MPI_Request r[2];

static void windows(MPI_Comm reversed) {
    int *base, target = rank, one = 1;
    MPI_Win window;
    MPI_Win_allocate(4096, sizeof(int), MPI_INFO_NULL, reversed, &base, &window);
    MPI_Win_fence(0, window);
    MPI_Put(out, 3, MPI_INT, target, 0, 3, MPI_INT, window); // 0: 12B at 1 | 1: 12B at 0
    MPI_Get(in, 2, MPI_INT, target, 8, 2, MPI_INT, window); // 0: 8B at 1 | 1: 8B at 0
    MPI_Accumulate(out, 4, MPI_INT, target, 16, 4, MPI_INT, MPI_SUM, window); // 0: 16B at 1 | 1: 16B at 0
    MPI_Put(out, 3, MPI_INT, MPI_PROC_NULL, 0, 3, MPI_INT, window); // *: 0B
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);

    MPI_Win_lock(MPI_LOCK_SHARED, target, 0, window); // 0: 0B at 1 | 1: 0B at 0
    MPI_Get_accumulate(NULL, 0, MPI_INT, in, 5, MPI_INT, target, 0, 5, MPI_INT, MPI_NO_OP, window); // 0: 20B at 1 | 1: 20B at 0
    MPI_Fetch_and_op(&one, in + 8, MPI_INT, target, 24, MPI_SUM, window); // 0: 4B at 1 | 1: 4B at 0
    MPI_Compare_and_swap(&one, out, in + 9, MPI_INT, target, 25, window); // 0: 4B at 1 | 1: 4B at 0
    MPI_Isend(out, 1, MPI_INT, target, 1, reversed, &r[0]); // 0: sent 1 t1 4B #1 | 1: sent 0 t1 4B #1
    MPI_Rput(out, 1, MPI_INT, target, 32, 1, MPI_INT, window, &r[1]); // 0: 4B at 1 | 1: 4B at 0
    MPI_Wait(&r[1], MPI_STATUS_IGNORE);
    MPI_Recv(in + 16, 1, MPI_INT, target, 1, reversed, MPI_STATUS_IGNORE); // 0: received 1 t1 4B #1 | 1: received 0 t1 4B #1
    MPI_Wait(&r[0], MPI_STATUS_IGNORE); // *: completed t1
    MPI_Win_unlock(target, window); // 0: 0B at 1 | 1: 0B at 0
    MPI_Win_free(&window);
}

static void files(MPI_Comm reversed) {
    MPI_File file;
    MPI_Status status;
    CHECK(MPI_File_open(reversed, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file) == MPI_SUCCESS);
    MPI_File_write_at_all(file, 40 * rank, out, 10, MPI_INT, MPI_STATUS_IGNORE); // *: 40B
    MPI_File_iwrite_at(file, 80 + 8 * rank, out, 2, MPI_INT, &r[0]); // *: 8B
    MPI_Wait(&r[0], MPI_STATUS_IGNORE);
    MPI_File_sync(file);
    MPI_Barrier(reversed); // *: barrier 0/0B
    MPI_File_read(file, in, 3, MPI_INT, &status); // *: 12B
    CHECK(ints_in(&status) == 3);
    MPI_File_read_at(file, 80, in, 100, MPI_INT, MPI_STATUS_IGNORE); // *: 16B
    MPI_File_read_all_begin(file, in, 5, MPI_INT); // *: 20B
    MPI_File_read_all_end(file, in, &status);
    MPI_File_close(&file);
}

int main(int argc, char **argv) {
    MPI_Comm reversed;
    MPI_Init(&argc, &argv);
    find_rank();
    MPI_Comm_split(WORLD, 0, -rank, &reversed); // *: comm_split 0/0B, defined 1-0
    windows(reversed);
    files(reversed);
    MPI_Finalize(); // *: finalize 0/0B
}
