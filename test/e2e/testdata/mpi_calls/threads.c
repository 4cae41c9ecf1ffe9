/* Threads of two ranks exchange messages at once, on the world and on communicators that they make. Then each rank forks. */
#include "common.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 3, ROUNDS = 4, BURST = 50 };

static MPI_Comm parents[THREADS];

static void *exchange(void *argument) {
    int thread = (int)(size_t)argument, got[BURST];
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Comm own;
        MPI_Request requests[2 * BURST];
        MPI_Comm_dup(parents[thread], &own);
        for (int i = 0; i < BURST; i++) {
            MPI_Comm comm = i % 2 ? own : WORLD;
            MPI_Irecv(&got[i], 1, MPI_INT, MPI_ANY_SOURCE, thread, comm, &requests[2 * i]);
            MPI_Isend(out, 1, MPI_INT, 1 - rank, thread, comm, &requests[2 * i + 1]);
        }
        MPI_Waitall(2 * BURST, requests, MPI_STATUSES_IGNORE);
        MPI_Comm_free(&own);
    }
    return NULL;
}

int main(int argc, char **argv) {
    pthread_t threads[THREADS];
    int level, flag, status;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    CHECK(level == MPI_THREAD_MULTIPLE);
    find_rank();
    for (size_t i = 0; i < THREADS; i++)
        MPI_Comm_dup(WORLD, &parents[i]);
    for (size_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, exchange, (void *)i);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);

    MPI_Request null = MPI_REQUEST_NULL;
    for (int i = 0; i < 5; i++)
        MPI_Test(&null, &flag, MPI_STATUS_IGNORE); // before the fork
    if (fork() == 0) {
        MPI_Test(&null, &flag, MPI_STATUS_IGNORE); // in the child
        MPI_Send(out, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD);
        _exit(0);
    }
    wait(&status);
    CHECK(status == 0);
    MPI_Finalize();
}
