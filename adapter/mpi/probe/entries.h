/* The functions that are interposed. Both the preloaded library and the probe are generated from
 *
 *     X(name without MPI_, number of parameters, tracer, class, form, detail)
 *
 * Only the probe reads the last four. The tracer is the function trace_NAME for calls of that shape,
 * the class and the form are those of tracer.h, and each tracer says what its detail means.
 * Functions that only ask or set something locally, such as MPI_Comm_rank, are not here. */
#ifndef WEFT_MPI_ENTRIES_H
#define WEFT_MPI_ENTRIES_H

#define MPI_ENTRIES(X) \
    MPI_SETUP(X) MPI_POINT_TO_POINT(X) MPI_REQUESTS(X) MPI_COLLECTIVES(X) MPI_COMMUNICATORS(X) MPI_ONE_SIDED(X) MPI_FILES(X)

/* A function, and its twin for large counts. */
#define MPI_SIZES(X, name, parameters, tracer, class, form, detail) \
    X(name, parameters, tracer, class, form, detail) \
    X(name##_c, parameters, tracer, class, form | LARGE, detail)

/* The preloaded library passes on any further arguments of MPI_Pcontrol. */
#define MPI_SETUP(X) \
    X(Init, 2, init, INIT, BLOCKS, 0) \
    X(Init_thread, 4, init, INIT, BLOCKS, 0) \
    X(Finalize, 0, finalize, FINALIZE, BLOCKS, 0) \
    X(Abort, 2, plain, FINALIZE, BLOCKS, 0) \
    X(Session_init, 3, session_init, INIT, BLOCKS, 0) \
    X(Session_finalize, 1, session_finalize, FINALIZE, BLOCKS, 0) \
    X(Pcontrol, 1, control, INIT, BLOCKS, 0)

#define MPI_SEND_MODE(X, name, immediate, class) \
    MPI_SIZES(X, name, 6, send, class, BLOCKS, 0) \
    MPI_SIZES(X, immediate, 7, send, LOCAL_SEND, STARTS, 0) \
    MPI_SIZES(X, name##_init, 7, send_init, LOCAL_REQUEST, PERSISTS, 0)

#define MPI_POINT_TO_POINT(X) \
    MPI_SEND_MODE(X, Send, Isend, SEND) \
    MPI_SEND_MODE(X, Bsend, Ibsend, LOCAL_SEND) \
    MPI_SEND_MODE(X, Ssend, Issend, SEND) \
    MPI_SEND_MODE(X, Rsend, Irsend, SEND) \
    MPI_SIZES(X, Recv, 7, receive, RECEIVE, BLOCKS, 0) \
    MPI_SIZES(X, Irecv, 7, receive, LOCAL_RECEIVE, STARTS, 0) \
    MPI_SIZES(X, Recv_init, 7, receive_init, LOCAL_REQUEST, PERSISTS, 0) \
    MPI_SIZES(X, Sendrecv, 12, sendrecv, SENDRECV, BLOCKS, 0) \
    MPI_SIZES(X, Sendrecv_replace, 9, sendrecv, SENDRECV, BLOCKS, 0) \
    MPI_SIZES(X, Isendrecv, 12, sendrecv, LOCAL_SENDRECV, STARTS, 0) \
    MPI_SIZES(X, Isendrecv_replace, 9, sendrecv, LOCAL_SENDRECV, STARTS, 0) \
    X(Probe, 4, probe, PROBE, BLOCKS, PEEKS) \
    X(Iprobe, 5, probe, PROBE, POLLS, PEEKS) \
    X(Mprobe, 5, probe, PROBE, BLOCKS, TAKES) \
    X(Improbe, 6, probe, PROBE, POLLS, TAKES) \
    MPI_SIZES(X, Mrecv, 5, matched_receive, RECEIVE, BLOCKS, 0) \
    MPI_SIZES(X, Imrecv, 5, matched_receive, LOCAL_RECEIVE, STARTS, 0) \
    X(Psend_init, 9, plain, LOCAL_REQUEST, PERSISTS, 0) \
    X(Precv_init, 9, plain, LOCAL_REQUEST, PERSISTS, 0) \
    X(Pready, 2, plain, LOCAL_SEND, BLOCKS, 0) \
    X(Pready_range, 3, plain, LOCAL_SEND, BLOCKS, 0) \
    X(Pready_list, 3, plain, LOCAL_SEND, BLOCKS, 0) \
    X(Parrived, 3, flag, TEST, POLLS, 0) \
    MPI_SIZES(X, Buffer_detach, 2, plain, WAIT, BLOCKS, 0) \
    MPI_SIZES(X, Comm_detach_buffer, 3, plain, WAIT, BLOCKS, 0) \
    MPI_SIZES(X, Session_detach_buffer, 3, plain, WAIT, BLOCKS, 0) \
    X(Buffer_flush, 0, plain, WAIT, BLOCKS, 0) \
    X(Comm_flush_buffer, 1, plain, WAIT, BLOCKS, 0) \
    X(Session_flush_buffer, 1, plain, WAIT, BLOCKS, 0) \
    X(Buffer_iflush, 1, plain, LOCAL_REQUEST, STARTS, 0) \
    X(Comm_iflush_buffer, 2, plain, LOCAL_REQUEST, STARTS, 0) \
    X(Session_iflush_buffer, 2, plain, LOCAL_REQUEST, STARTS, 0)

#define MPI_REQUESTS(X) \
    X(Wait, 2, wait, WAIT, BLOCKS, ONE) \
    X(Waitall, 3, wait, WAIT, BLOCKS, ALL) \
    X(Waitany, 4, wait, WAIT, BLOCKS, ANY) \
    X(Waitsome, 5, wait, WAIT, BLOCKS, SOME) \
    X(Test, 3, wait, TEST, POLLS, ONE) \
    X(Testall, 4, wait, TEST, POLLS, ALL) \
    X(Testany, 5, wait, TEST, POLLS, ANY) \
    X(Testsome, 5, wait, TEST, POLLS, SOME) \
    X(Request_get_status, 3, wait, TEST, POLLS | KEEPS, ONE) \
    X(Request_get_status_all, 4, wait, TEST, POLLS | KEEPS, ALL) \
    X(Request_get_status_any, 5, wait, TEST, POLLS | KEEPS, ANY) \
    X(Request_get_status_some, 5, wait, TEST, POLLS | KEEPS, SOME) \
    X(Start, 1, start, LOCAL_REQUEST, BLOCKS, ONE) \
    X(Startall, 2, start, LOCAL_REQUEST, BLOCKS, ALL) \
    X(Cancel, 1, cancel, LOCAL_REQUEST, BLOCKS, 0) \
    X(Request_free, 1, request_free, LOCAL_REQUEST, BLOCKS, 0)

#define MPI_COLLECTIVE(X, name, immediate, blocking, starting, persisting, operation) \
    MPI_SIZES(X, name, blocking, collective, COLLECTIVE, BLOCKS, operation) \
    MPI_SIZES(X, immediate, starting, collective, LOCAL_COLLECTIVE, STARTS, operation) \
    MPI_SIZES(X, name##_init, persisting, collective_init, LOCAL_COLLECTIVE, PERSISTS, operation)

#define MPI_COLLECTIVES(X) \
    X(Barrier, 1, collective, COLLECTIVE, BLOCKS, BARRIER) \
    X(Ibarrier, 2, collective, LOCAL_COLLECTIVE, STARTS, BARRIER) \
    X(Barrier_init, 3, collective_init, LOCAL_COLLECTIVE, PERSISTS, BARRIER) \
    MPI_COLLECTIVE(X, Bcast, Ibcast, 5, 6, 7, BCAST) \
    MPI_COLLECTIVE(X, Reduce, Ireduce, 7, 8, 9, REDUCE) \
    MPI_COLLECTIVE(X, Allreduce, Iallreduce, 6, 7, 8, ALLREDUCE) \
    MPI_COLLECTIVE(X, Scan, Iscan, 6, 7, 8, ALLREDUCE) \
    MPI_COLLECTIVE(X, Exscan, Iexscan, 6, 7, 8, EXSCAN) \
    MPI_COLLECTIVE(X, Reduce_scatter, Ireduce_scatter, 6, 7, 8, REDUCE_SCATTER) \
    MPI_COLLECTIVE(X, Reduce_scatter_block, Ireduce_scatter_block, 6, 7, 8, REDUCE_SCATTER_BLOCK) \
    MPI_COLLECTIVE(X, Gather, Igather, 8, 9, 10, GATHER) \
    MPI_COLLECTIVE(X, Gatherv, Igatherv, 9, 10, 11, GATHERV) \
    MPI_COLLECTIVE(X, Scatter, Iscatter, 8, 9, 10, SCATTER) \
    MPI_COLLECTIVE(X, Scatterv, Iscatterv, 9, 10, 11, SCATTERV) \
    MPI_COLLECTIVE(X, Allgather, Iallgather, 7, 8, 9, ALLGATHER) \
    MPI_COLLECTIVE(X, Allgatherv, Iallgatherv, 8, 9, 10, ALLGATHERV) \
    MPI_COLLECTIVE(X, Alltoall, Ialltoall, 7, 8, 9, ALLTOALL) \
    MPI_COLLECTIVE(X, Alltoallv, Ialltoallv, 9, 10, 11, ALLTOALLV) \
    MPI_COLLECTIVE(X, Alltoallw, Ialltoallw, 9, 10, 11, ALLTOALLW) \
    MPI_COLLECTIVE(X, Neighbor_allgather, Ineighbor_allgather, 7, 8, 9, NEIGHBOURS | ALLGATHER) \
    MPI_COLLECTIVE(X, Neighbor_allgatherv, Ineighbor_allgatherv, 8, 9, 10, NEIGHBOURS | ALLGATHERV) \
    MPI_COLLECTIVE(X, Neighbor_alltoall, Ineighbor_alltoall, 7, 8, 9, NEIGHBOURS | ALLTOALL) \
    MPI_COLLECTIVE(X, Neighbor_alltoallv, Ineighbor_alltoallv, 9, 10, 11, NEIGHBOURS | ALLTOALLV) \
    MPI_COLLECTIVE(X, Neighbor_alltoallw, Ineighbor_alltoallw, 9, 10, 11, NEIGHBOURS | ALLTOALLW)

#define MPI_COMMUNICATORS(X) \
    X(Comm_dup, 2, create, COMMUNICATOR, BLOCKS, COPY) \
    X(Comm_dup_with_info, 3, create, COMMUNICATOR, BLOCKS, COPY) \
    X(Comm_idup, 3, create, LOCAL_COMMUNICATOR, STARTS, COPY) \
    X(Comm_idup_with_info, 4, create, LOCAL_COMMUNICATOR, STARTS, COPY) \
    X(Comm_create, 3, create, COMMUNICATOR, BLOCKS, CHILD) \
    X(Comm_split, 4, create, COMMUNICATOR, BLOCKS, CHILD) \
    X(Comm_split_type, 5, create, COMMUNICATOR, BLOCKS, CHILD) \
    X(Cart_create, 6, create, COMMUNICATOR, BLOCKS, CHILD) \
    X(Cart_sub, 3, create, COMMUNICATOR, BLOCKS, CHILD) \
    X(Graph_create, 6, create, COMMUNICATOR, BLOCKS, CHILD) \
    X(Dist_graph_create, 9, create, COMMUNICATOR, BLOCKS, CHILD) \
    X(Dist_graph_create_adjacent, 10, create, COMMUNICATOR, BLOCKS, CHILD) \
    X(Intercomm_merge, 3, create, COMMUNICATOR, BLOCKS, CHILD) \
    X(Intercomm_create, 6, create, COMMUNICATOR, BLOCKS, BRIDGE) \
    X(Comm_accept, 5, create, COMMUNICATOR, BLOCKS, CONNECTION) \
    X(Comm_connect, 5, create, COMMUNICATOR, BLOCKS, CONNECTION) \
    X(Comm_spawn, 8, create, COMMUNICATOR, BLOCKS, SPAWN) \
    X(Comm_spawn_multiple, 9, create, COMMUNICATOR, BLOCKS, SPAWN) \
    X(Comm_create_group, 4, create, COMMUNICATOR, BLOCKS, SUBGROUP) \
    X(Comm_create_from_group, 5, create, COMMUNICATOR, BLOCKS, GROUP) \
    X(Intercomm_create_from_groups, 8, create, COMMUNICATOR, BLOCKS, GROUPS) \
    X(Comm_join, 2, create, COMMUNICATOR, BLOCKS, SOCKET) \
    X(Comm_free, 1, comm_free, LOCAL_COMMUNICATOR, BLOCKS, 0) \
    X(Comm_disconnect, 1, comm_free, COMMUNICATOR, BLOCKS, 0)

/* An access to a window, and its twin that gives a request. */
#define MPI_ACCESS(X, name, requesting, parameters, with_request, access) \
    MPI_SIZES(X, name, parameters, window, ONE_SIDED, BLOCKS, access) \
    MPI_SIZES(X, requesting, with_request, window, ONE_SIDED, STARTS, access)

#define MPI_ONE_SIDED(X) \
    MPI_SIZES(X, Win_create, 6, window_create, ONE_SIDED, BLOCKS, 4) \
    MPI_SIZES(X, Win_allocate, 6, window_create, ONE_SIDED, BLOCKS, 3) \
    MPI_SIZES(X, Win_allocate_shared, 6, window_create, ONE_SIDED, BLOCKS, 3) \
    X(Win_create_dynamic, 3, window_create, ONE_SIDED, BLOCKS, 1) \
    X(Win_free, 1, window_free, ONE_SIDED, BLOCKS, 0) \
    MPI_ACCESS(X, Put, Rput, 8, 9, TRANSFER) \
    MPI_ACCESS(X, Get, Rget, 8, 9, TRANSFER) \
    MPI_ACCESS(X, Accumulate, Raccumulate, 9, 10, TRANSFER) \
    MPI_ACCESS(X, Get_accumulate, Rget_accumulate, 12, 13, EXCHANGE) \
    X(Fetch_and_op, 7, window, ONE_SIDED, BLOCKS, FETCH) \
    X(Compare_and_swap, 7, window, ONE_SIDED, BLOCKS, SWAP) \
    X(Win_lock, 4, window, ONE_SIDED, BLOCKS, LOCK) \
    X(Win_unlock, 2, window, ONE_SIDED, BLOCKS, FLUSH) \
    X(Win_flush, 2, window, ONE_SIDED, BLOCKS, FLUSH) \
    X(Win_flush_local, 2, window, ONE_SIDED, BLOCKS, FLUSH) \
    X(Win_lock_all, 2, window, ONE_SIDED, BLOCKS, EPOCH) \
    X(Win_unlock_all, 1, window, ONE_SIDED, BLOCKS, EPOCH) \
    X(Win_flush_all, 1, window, ONE_SIDED, BLOCKS, EPOCH) \
    X(Win_flush_local_all, 1, window, ONE_SIDED, BLOCKS, EPOCH) \
    X(Win_fence, 2, window, ONE_SIDED, BLOCKS, EPOCH) \
    X(Win_post, 3, window, ONE_SIDED, BLOCKS, EPOCH) \
    X(Win_start, 3, window, ONE_SIDED, BLOCKS, EPOCH) \
    X(Win_complete, 1, window, ONE_SIDED, BLOCKS, EPOCH) \
    X(Win_wait, 1, window, ONE_SIDED, BLOCKS, EPOCH) \
    X(Win_test, 2, flag, ONE_SIDED, POLLS, 0) \
    X(Win_sync, 1, flag, ONE_SIDED, POLLS, FLAGLESS)

/* The ways to read a file, or to write it. The detail is the position of the count. */
#define MPI_FILE_ACCESSES(X, verb) \
    MPI_SIZES(X, File_##verb, 5, file, IO, BLOCKS, 2) \
    MPI_SIZES(X, File_##verb##_all, 5, file, IO, BLOCKS, 2) \
    MPI_SIZES(X, File_##verb##_shared, 5, file, IO, BLOCKS, 2) \
    MPI_SIZES(X, File_##verb##_ordered, 5, file, IO, BLOCKS, 2) \
    MPI_SIZES(X, File_##verb##_at, 6, file, IO, BLOCKS, 3) \
    MPI_SIZES(X, File_##verb##_at_all, 6, file, IO, BLOCKS, 3) \
    MPI_SIZES(X, File_i##verb, 5, file, IO, STARTS, 2) \
    MPI_SIZES(X, File_i##verb##_all, 5, file, IO, STARTS, 2) \
    MPI_SIZES(X, File_i##verb##_shared, 5, file, IO, STARTS, 2) \
    MPI_SIZES(X, File_i##verb##_at, 6, file, IO, STARTS, 3) \
    MPI_SIZES(X, File_i##verb##_at_all, 6, file, IO, STARTS, 3) \
    MPI_SIZES(X, File_##verb##_all_begin, 4, file, IO, BLOCKS, 2) \
    MPI_SIZES(X, File_##verb##_ordered_begin, 4, file, IO, BLOCKS, 2) \
    MPI_SIZES(X, File_##verb##_at_all_begin, 5, file, IO, BLOCKS, 3) \
    X(File_##verb##_all_end, 3, plain, IO, BLOCKS, 0) \
    X(File_##verb##_ordered_end, 3, plain, IO, BLOCKS, 0) \
    X(File_##verb##_at_all_end, 3, plain, IO, BLOCKS, 0)

#define MPI_FILES(X) \
    X(File_open, 5, plain, IO, BLOCKS, ON_COMM) \
    X(File_close, 1, plain, IO, BLOCKS, 0) \
    X(File_delete, 2, plain, IO, BLOCKS, 0) \
    X(File_sync, 1, plain, IO, BLOCKS, 0) \
    X(File_set_view, 6, plain, IO, BLOCKS, 0) \
    X(File_set_size, 2, plain, IO, BLOCKS, 0) \
    X(File_set_info, 2, plain, IO, BLOCKS, 0) \
    X(File_set_atomicity, 2, plain, IO, BLOCKS, 0) \
    X(File_preallocate, 2, plain, IO, BLOCKS, 0) \
    X(File_seek_shared, 3, plain, IO, BLOCKS, 0) \
    MPI_FILE_ACCESSES(X, read) \
    MPI_FILE_ACCESSES(X, write)

#endif
