/* The functions that are interposed: X(name without MPI_, number of parameters, how it is traced...). */
#ifndef WEFT_MPI_ENTRIES_H
#define WEFT_MPI_ENTRIES_H

#define MPI_ENTRIES(X) \
    X(Init, 2, init) \
    X(Init_thread, 4, init) \
    X(Finalize, 0, finalize) \
    X(Send, 6, send) \
    X(Recv, 7, receive) \
    X(Isend, 7, send) \
    X(Irecv, 7, receive) \
    X(Wait, 2, wait) \
    X(Barrier, 1, collective)

#endif
