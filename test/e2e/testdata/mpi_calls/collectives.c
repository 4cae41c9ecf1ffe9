/* Collectives on three ranks. An argument that is not significant on a rank is nonsense there. */
#include "common.h"

#define NO_TYPE MPI_DATATYPE_NULL

static const int counts[] = {1, 2, 3}, places[] = {0, 8, 16}, byte_places[] = {0, 64, 128};
static MPI_Request r[2];

static void rooted(void) {
    MPI_Bcast(in, 5, MPI_INT, 1, WORLD); // 1: bcast root 1 20/0B | 0,2: bcast root 1 0/20B
    MPI_Reduce(out, in, 2, MPI_INT, MPI_SUM, 2, WORLD); // 0,1: reduce root 2 8/0B | 2: reduce root 2 8/8B
    MPI_Reduce(rank == 0 ? MPI_IN_PLACE : out, in, 2, MPI_INT, MPI_SUM, 0, WORLD); // 0: reduce root 0 8/8B | 1,2: reduce root 0 8/0B
    if (rank == 1) {
        MPI_Gather(out, 2, MPI_INT, in, 2, MPI_INT, 1, WORLD); // 1: gather root 1 8/24B
        MPI_Gatherv(MPI_IN_PLACE, 99, NO_TYPE, in, counts, places, MPI_INT, 1, WORLD); // 1: gatherv root 1 8/24B
        MPI_Scatter(out, 3, MPI_INT, MPI_IN_PLACE, 99, NO_TYPE, 1, WORLD); // 1: scatter root 1 36/12B
        MPI_Scatterv(out, counts, places, MPI_INT, in, 2, MPI_INT, 1, WORLD); // 1: scatterv root 1 24/8B
    } else {
        MPI_Gather(out, 2, MPI_INT, NULL, 99, NO_TYPE, 1, WORLD); // 0,2: gather root 1 8/0B
        MPI_Gatherv(out, counts[rank], MPI_INT, NULL, NULL, NULL, NO_TYPE, 1, WORLD); // 0: gatherv root 1 4/0B | 2: gatherv root 1 12/0B
        MPI_Scatter(NULL, 99, NO_TYPE, in, 3, MPI_INT, 1, WORLD); // 0,2: scatter root 1 0/12B
        MPI_Scatterv(NULL, NULL, NULL, NO_TYPE, in, counts[rank], MPI_INT, 1, WORLD); // 0: scatterv root 1 0/4B | 2: scatterv root 1 0/12B
    }
}

static void among_all(void) {
    int mine[] = {rank + 1, rank + 1, rank + 1}, ones[] = {1, 1, 1};
    MPI_Datatype types[] = {MPI_CHAR, MPI_INT, MPI_DOUBLE}, my_types[] = {types[rank], types[rank], types[rank]};
    MPI_Barrier(WORLD); // *: barrier 0/0B
    MPI_Allreduce(MPI_IN_PLACE, in, 3, MPI_INT, MPI_SUM, WORLD); // *: allreduce 12/12B
    MPI_Scan(out, in, 1, MPI_INT, MPI_SUM, WORLD); // *: scan 4/4B
    MPI_Exscan(out, in, 1, MPI_INT, MPI_SUM, WORLD); // 0: exscan 4/0B | 1,2: exscan 4/4B
    MPI_Reduce_scatter(out, in, counts, MPI_INT, MPI_SUM, WORLD); // 0: reduce_scatter 24/4B | 1: reduce_scatter 24/8B | 2: reduce_scatter 24/12B
    MPI_Reduce_scatter_block(out, in, 2, MPI_INT, MPI_SUM, WORLD); // *: reduce_scatter_block 24/8B
    MPI_Allgather(out, 2, MPI_INT, in, 2, MPI_INT, WORLD); // *: allgather 8/24B
    MPI_Allgather(MPI_IN_PLACE, 0, NO_TYPE, in, 2, MPI_INT, WORLD); // *: allgather 8/24B
    MPI_Allgatherv(MPI_IN_PLACE, 0, NO_TYPE, in, counts, places, MPI_INT, WORLD); // 0: allgatherv 4/24B | 1: allgatherv 8/24B | 2: allgatherv 12/24B
    MPI_Alltoall(out, 2, MPI_INT, in, 2, MPI_INT, WORLD); // *: alltoall 24/24B
    MPI_Alltoallv(out, counts, places, MPI_INT, in, mine, places, MPI_INT, WORLD); // 0: alltoallv 24/12B | 1: alltoallv 24/24B | 2: alltoallv 24/36B
    MPI_Alltoallv(MPI_IN_PLACE, NULL, NULL, NO_TYPE, in, ones, places, MPI_INT, WORLD); // *: alltoallv 12/12B
    MPI_Alltoallw(out, ones, byte_places, types, in, ones, byte_places, my_types, WORLD); // 0: alltoallw 13/3B | 1: alltoallw 13/12B | 2: alltoallw 13/24B
}

static void later(void) {
    MPI_Ibarrier(WORLD, &r[0]); // *: barrier 0/0B
    MPI_Ibcast(in, 1, MPI_INT, 0, WORLD, &r[1]); // 0: bcast root 0 4/0B | 1,2: bcast root 0 0/4B
    MPI_Wait(&r[1], MPI_STATUS_IGNORE); // *: completed bcast
    MPI_Iallreduce(out, in, 0, MPI_INT, MPI_SUM, WORLD, &r[1]); // *: allreduce 0/0B
    MPI_Waitall(2, r, MPI_STATUSES_IGNORE); // *: completed barrier, completed allreduce
    MPI_Igatherv(out, counts[rank], MPI_INT, in, counts, places, MPI_INT, 0, WORLD, &r[0]); // 0: gatherv root 0 4/24B | 1: gatherv root 0 8/0B | 2: gatherv root 0 12/0B
    MPI_Wait(&r[0], MPI_STATUS_IGNORE); // *: completed gatherv
}

static void persistent(void) {
    MPI_Allreduce_init(out, in, 2, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &r[0]);
    MPI_Bcast_init(in + 8, 1, MPI_INT, 2, WORLD, MPI_INFO_NULL, &r[1]);
    MPI_Startall(2, r); // 0,1: defined 0-2, allreduce 8/8B, defined 0-2, bcast root 2 0/4B | 2: defined 0-2, allreduce 8/8B, defined 0-2, bcast root 2 4/0B
    MPI_Waitall(2, r, MPI_STATUSES_IGNORE); // *: completed allreduce, completed bcast
    MPI_Start(&r[0]); // *: allreduce 8/8B
    MPI_Wait(&r[0], MPI_STATUS_IGNORE); // *: completed allreduce
    MPI_Request_free(&r[0]);
    MPI_Request_free(&r[1]);
}

/* The ends of the line have one neighbour. In the graph, rank 0 sends to the others. */
static void neighbours(void) {
    MPI_Comm line, star;
    const int twos[] = {2, 2}, ones[] = {1, 1}, others[] = {1, 2};
    const MPI_Aint addresses[] = {0, 64};
    const MPI_Datatype doubles[] = {MPI_DOUBLE, MPI_DOUBLE};
    MPI_Cart_create(WORLD, 1, &size, (int[]){0}, 0, &line); // 0: cart_create 0/0B, defined 0-2 from 1 | 1: cart_create 0/0B, defined 0-2 from 0,2 | 2: cart_create 0/0B, defined 0-2 from 1
    MPI_Neighbor_allgather(out, 1, MPI_INT, in, 1, MPI_INT, line); // 0,2: neighbor_allgather 4/4B | 1: neighbor_allgather 4/8B
    MPI_Neighbor_allgatherv(out, 2, MPI_INT, in, twos, places, MPI_INT, line); // 0,2: neighbor_allgatherv 8/8B | 1: neighbor_allgatherv 8/16B
    MPI_Neighbor_alltoallw(out, ones, addresses, doubles, in, ones, addresses, doubles, line); // 0,2: neighbor_alltoallw 8/8B | 1: neighbor_alltoallw 16/16B
    MPI_Dist_graph_create_adjacent(WORLD, rank != 0, (int[]){0}, ones, rank == 0 ? 2 : 0, others, ones, MPI_INFO_NULL, 0, &star); // 0: dist_graph_create_adjacent 0/0B, defined 0-2 | 1,2: dist_graph_create_adjacent 0/0B, defined 0-2 from 0
    MPI_Neighbor_alltoall(out, 3, MPI_INT, in, 3, MPI_INT, star); // 0: neighbor_alltoall 24/0B | 1,2: neighbor_alltoall 0/12B
    MPI_Ineighbor_alltoallv(out, counts, places, MPI_INT, in, &rank, places, MPI_INT, star, &r[0]); // 0: neighbor_alltoallv 12/0B | 1: neighbor_alltoallv 0/4B | 2: neighbor_alltoallv 0/8B
    MPI_Wait(&r[0], MPI_STATUS_IGNORE); // *: completed neighbor_alltoallv
}

/* Ranks 0 and 1 face rank 2. */
static void between_groups(void) {
    MPI_Comm side, inter;
    int root = rank == 0 ? MPI_PROC_NULL : rank == 1 ? MPI_ROOT : 1;
    MPI_Comm_split(WORLD, rank / 2, 0, &side); // 0,1: comm_split 0/0B, defined 0-1 | 2: comm_split 0/0B, defined 2
    MPI_Intercomm_create(side, 0, WORLD, rank == 2 ? 0 : 2, 7, &inter); // 0,1: intercomm_create 0/0B, defined 0-1 with 2 | 2: intercomm_create 0/0B, defined 2 with 0-1
    MPI_Bcast(in, 2, MPI_INT, root, inter); // 0: bcast 0/0B | 1: bcast root 1 8/0B | 2: bcast root 1 0/8B
    MPI_Reduce(out, in, 1, MPI_INT, MPI_SUM, root, inter); // 0: reduce 0/0B | 1: reduce root 1 0/4B | 2: reduce root 1 4/0B
    MPI_Gather(out, 1, MPI_INT, in, 1, MPI_INT, rank == 2 ? MPI_ROOT : 0, inter); // 0,1: gather root 2 4/0B | 2: gather root 2 0/8B
    MPI_Allgather(out, 1, MPI_INT, in, 1, MPI_INT, inter); // 0,1: allgather 4/4B | 2: allgather 4/8B
    MPI_Alltoall(out, 1, MPI_INT, in, 1, MPI_INT, inter); // 0,1: alltoall 4/4B | 2: alltoall 8/8B
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    find_rank();
    rooted();
    among_all();
    later();
    persistent();
    neighbours();
    between_groups();
    MPI_Finalize(); // *: finalize 0/0B
}
