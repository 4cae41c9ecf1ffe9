/* Three ranks pass messages in many ways. Comments mark the call that sends each, and the one
 * that completes its receive. Rank 2 keeps rank 0 waiting. */
#include <mpi.h>
#include <unistd.h>

enum { ROOM = 1000, DELAY_MICROS = 60000 };

#define WORLD MPI_COMM_WORLD
#define OUT out, 100, MPI_BYTE
#define IN(i) in[i], ROOM, MPI_BYTE

static char out[ROOM], in[3][ROOM];

static void receive_all(MPI_Comm reversed) {
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Recv(IN(0), MPI_ANY_SOURCE, 1, WORLD, statuses); // gets late

    MPI_Irecv(IN(0), 1, 2, WORLD, &requests[0]);
    MPI_Irecv(IN(1), MPI_ANY_SOURCE, 2, WORLD, &requests[1]);
    MPI_Wait(&requests[1], statuses); // gets second
    MPI_Wait(&requests[0], statuses); // gets first

    MPI_Recv(IN(0), 1, 2, reversed, statuses); // gets reversed

    MPI_Irecv(IN(0), 1, 3, WORLD, &requests[0]);
    MPI_Irecv(IN(1), 2, 3, WORLD, &requests[1]);
    MPI_Waitall(2, requests, statuses); // gets both

    MPI_Message message;
    MPI_Mprobe(2, MPI_ANY_TAG, WORLD, &message, statuses);
    MPI_Mrecv(IN(0), &message, statuses); // gets probed

    MPI_Recv_init(IN(0), 1, 5, WORLD, &requests[0]);
    for (int i = 0; i < 2; i++) {
        MPI_Start(&requests[0]);
        MPI_Wait(&requests[0], statuses); // gets persistent
    }
    MPI_Request_free(&requests[0]);

    /* Its sender waits for the barrier, so all these polls fail. */
    int done;
    MPI_Irecv(IN(2), 1, 6, WORLD, &requests[0]);
    for (int i = 0; i < 1000; i++)
        MPI_Test(&requests[0], &done, statuses);
    MPI_Barrier(WORLD);
    MPI_Wait(&requests[0], statuses); // gets polled
}

static void send_promptly(MPI_Comm reversed) {
    MPI_Request request;
    MPI_Status status;
    MPI_Isend(OUT, 2, 2, reversed, &request); // sends reversed
    MPI_Send(OUT, 0, 2, WORLD);               // sends first
    MPI_Send(OUT, 0, 2, WORLD);               // sends second
    MPI_Wait(&request, &status);
    MPI_Send(OUT, 0, 3, WORLD); // sends one of both
    MPI_Send_init(OUT, 0, 5, WORLD, &request);
    for (int i = 0; i < 2; i++) {
        MPI_Start(&request); // sends persistent
        MPI_Wait(&request, &status);
    }
    MPI_Request_free(&request);
    MPI_Barrier(WORLD);
    MPI_Send(OUT, 0, 6, WORLD); // sends polled
}

static void send_late(void) {
    usleep(DELAY_MICROS);
    MPI_Send(OUT, 0, 1, WORLD); // sends late
    usleep(DELAY_MICROS);
    MPI_Ssend(OUT, 0, 3, WORLD); // sends the other of both
    usleep(DELAY_MICROS);
    MPI_Send(OUT, 0, 4, WORLD); // sends probed
    MPI_Barrier(WORLD);
}

int main(int argc, char **argv) {
    int rank;
    MPI_Comm reversed;
    MPI_Status status;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    if (rank == 0)
        receive_all(reversed);
    else if (rank == 1)
        send_promptly(reversed);
    else
        send_late();
    MPI_Sendrecv(OUT, (rank + 1) % 3, 7, IN(0), (rank + 2) % 3, 7, WORLD, &status); // passes on
    MPI_Finalize();
}
