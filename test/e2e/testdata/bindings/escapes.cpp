// Leaves calls of MPI through an error handler, and then calls it from deeper in the stack.
#include <mpi.h>

#include <csetjmp>
#include <cstdio>
#include <stdexcept>

static std::jmp_buf escape;
static bool throws;

static void handle(MPI_Comm *, int *, ...) {
    if (throws)
        throw std::runtime_error("thrown");
    std::longjmp(escape, 1);
}

// Its frame covers those of the call that failed, and leaves them as they were.
[[gnu::noinline]] static int deeper() {
    volatile char untouched[20000];
    untouched[0] = 0;
    int result = MPI_Barrier(MPI_COMM_WORLD); // MPI_Barrier
    return result + untouched[0];
}

static int when_freed(MPI_Comm, int, void *, void *) {
    std::printf("callback %d\n", MPI_Barrier(MPI_COMM_WORLD));
    return MPI_SUCCESS;
}

int main() {
    MPI_Init(nullptr, nullptr);
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(handle, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    const int nobody = 99;
    if (!setjmp(escape))
        MPI_Send(&nobody, 1, MPI_INT, nobody, 0, MPI_COMM_WORLD); // MPI_Send
    std::printf("jumped %d\n", deeper());

    throws = true;
    try {
        MPI_Ssend(&nobody, 1, MPI_INT, nobody, 0, MPI_COMM_WORLD); // MPI_Ssend
    } catch (const std::exception &error) {
        std::printf("%s %d\n", error.what(), deeper());
    }

    int key;
    MPI_Comm copy;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, when_freed, &key, nullptr);
    MPI_Comm_set_attr(copy, key, nullptr);
    MPI_Comm_free(&copy);
    MPI_Finalize();
}
