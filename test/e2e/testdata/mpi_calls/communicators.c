/* Every way of making a communicator, on four ranks. Each is used once, and freed so that the next gets its handle. */
#include "common.h"

static void use(MPI_Comm *comm) {
    if (*comm == MPI_COMM_NULL)
        return;
    int own, peers, is_inter;
    MPI_Comm_rank(*comm, &own);
    MPI_Comm_test_inter(*comm, &is_inter);
    (is_inter ? MPI_Comm_remote_size : MPI_Comm_size)(*comm, &peers);
    MPI_Request request;
    MPI_Irecv(in, 1, MPI_INT, MPI_ANY_SOURCE, 0, *comm, &request); // any
    MPI_Send(&rank, 1, MPI_INT, (own + 1) % peers, 0, *comm); // any
    MPI_Barrier(*comm); // any
    MPI_Wait(&request, MPI_STATUS_IGNORE); // any
    MPI_Comm_free(comm);
}

static MPI_Group group_of(int count, const int *ranks) {
    MPI_Group world, group;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, count, ranks, &group);
    return group;
}

static void from_a_parent(void) {
    MPI_Comm made;
    MPI_Request request;
    MPI_Comm_dup(WORLD, &made); // *: comm_dup 0/0B, defined 0-3
    use(&made);
    MPI_Comm_dup_with_info(WORLD, MPI_INFO_NULL, &made); // *: comm_dup_with_info 0/0B, defined 0-3
    use(&made);
    MPI_Comm_idup(WORLD, &made, &request); // *: comm_dup 0/0B, defined 0-3
    MPI_Wait(&request, MPI_STATUS_IGNORE); // *: completed comm_dup
    use(&made);
    MPI_Comm_split(WORLD, rank == 1 ? MPI_UNDEFINED : 0, -rank, &made); // 0,2,3: comm_split 0/0B, defined 3-2,0 | 1: comm_split 0/0B
    use(&made);
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, -rank, MPI_INFO_NULL, &made); // *: comm_split_type 0/0B, defined 3-0
    use(&made);
    MPI_Comm_create(WORLD, group_of(2, (int[]){rank % 2, rank % 2 + 2}), &made); // 0,2: comm_create 0/0B, defined 0,2 | 1,3: comm_create 0/0B, defined 1,3
    use(&made);
}

/* Some ranks make more of these than others. */
static void from_some_ranks(void) {
    MPI_Comm made;
    for (int i = 0; i < 2 && rank != 0; i++) {
        MPI_Comm_create_group(WORLD, group_of(3, (int[]){1, 2, 3}), 5, &made); // 1,2,3: defined 1-3, defined 1-3
        use(&made);
    }
    if (rank < 2) {
        MPI_Comm_create_group(WORLD, group_of(2, (int[]){1, 0}), 5, &made); // 0,1: defined 1-0
        use(&made);
    }
}

static void topologies(void) {
    MPI_Comm grid, made;
    MPI_Cart_create(WORLD, 2, (int[]){2, 2}, (int[]){0, 0}, 0, &grid); // 0: cart_create 0/0B, defined 0-3 from 2-1 | 1: cart_create 0/0B, defined 0-3 from 3,0 | 2: cart_create 0/0B, defined 0-3 from 0,3 | 3: cart_create 0/0B, defined 0-3 from 1-2
    MPI_Cart_sub(grid, (int[]){1, 0}, &made); // 0: cart_sub 0/0B, defined 0,2 from 2 | 1: cart_sub 0/0B, defined 1,3 from 3 | 2: cart_sub 0/0B, defined 0,2 from 0 | 3: cart_sub 0/0B, defined 1,3 from 1
    use(&made);
    use(&grid);
    MPI_Graph_create(WORLD, 3, (int[]){2, 3, 4}, (int[]){1, 2, 0, 0}, 0, &made); // 0: graph_create 0/0B, defined 0-2 from 1-2 | 1,2: graph_create 0/0B, defined 0-2 from 0 | 3: graph_create 0/0B
    use(&made);
    MPI_Dist_graph_create(WORLD, rank == 0, (int[]){3}, (int[]){1}, (int[]){1}, (int[]){1}, MPI_INFO_NULL, 0, &made); // 0,2,3: dist_graph_create 0/0B, defined 0-3 | 1: dist_graph_create 0/0B, defined 0-3 from 3
    use(&made);
}

static void between_groups(void) {
    MPI_Comm side, inter, made;
    MPI_Comm_split(WORLD, rank % 2, 0, &side); // 0,2: comm_split 0/0B, defined 0,2 | 1,3: comm_split 0/0B, defined 1,3
    if (rank % 2)
        MPI_Barrier(side); // 1,3: barrier 0/0B
    MPI_Intercomm_create(side, 0, WORLD, 1 - rank % 2, 7, &made); // 0,2: intercomm_create 0/0B, defined 0,2 with 1,3 | 1,3: intercomm_create 0/0B, defined 1,3 with 0,2
    use(&made);
    MPI_Intercomm_create(side, 0, WORLD, 1 - rank % 2, 7, &inter); // 0,2: intercomm_create 0/0B, defined 0,2 with 1,3 | 1,3: intercomm_create 0/0B, defined 1,3 with 0,2
    MPI_Comm_dup(inter, &made); // 0,2: comm_dup 0/0B, defined 0,2 with 1,3 | 1,3: comm_dup 0/0B, defined 1,3 with 0,2
    use(&made);
    MPI_Comm_split(inter, rank < 2 ? 0 : MPI_UNDEFINED, 0, &made); // 0: comm_split 0/0B, defined 0 with 1 | 1: comm_split 0/0B, defined 1 with 0 | 2,3: comm_split 0/0B
    use(&made);
    MPI_Intercomm_merge(inter, rank % 2 == 0, &made); // *: intercomm_merge 0/0B, defined 1,3,0,2
    use(&made);
    use(&inter);
    use(&side);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    find_rank();
    from_a_parent();
    from_some_ranks();
    topologies();
    between_groups();
    MPI_Finalize(); // *: finalize 0/0B
}
