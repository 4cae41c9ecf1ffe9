/* Asking MPI who is in a communicator, and writing that down. */
#include "comms.h"

#include <stdio.h>

/* A string of the trace is cut off at 256 KiB. */
enum { LONGEST_LISTS = 250 << 10 };

static int rank_at(struct ranks ranks, int i) { return ranks.at ? ranks.at[i] : i; }

static bool make_ranks(struct ranks *ranks, int count) {
    ranks->at = mpi_allocate((size_t)count, sizeof(int));
    ranks->count = ranks->at ? count : 0;
    return ranks->at != NULL;
}

static uint64_t hash_ranks(struct ranks ranks) {
    uint64_t hash = 0;
    for (int i = 0; i < ranks.count; i++)
        hash = hash_more(hash, (uint64_t)rank_at(ranks, i));
    return hash;
}

/* Writes a list as in "0-3,8,20-10/2", or "-", and returns its end. That may pass limit by LONGEST_RUN. */
enum { LONGEST_RUN = sizeof "2147483647-2147483647/2147483647," };
static char *write_ranks(char *text, const char *limit, struct ranks ranks) {
    if (ranks.count == 0)
        *text++ = '-';
    for (int first = 0, last; first < ranks.count && text < limit; first = last + 1) {
        int step = first + 1 < ranks.count ? rank_at(ranks, first + 1) - rank_at(ranks, first) : 0;
        last = first;
        while (step != 0 && last + 1 < ranks.count && rank_at(ranks, last + 1) - rank_at(ranks, last) == step)
            last++;
        bool is_stride = abs(step) > 1;
        if (is_stride && last == first + 1)
            last = first;
        text += sprintf(text, first ? ",%d" : "%d", rank_at(ranks, first));
        if (last > first)
            text += sprintf(text, "-%d", rank_at(ranks, last));
        if (last > first && is_stride)
            text += sprintf(text, "/%d", abs(step));
    }
    return text;
}

/* Lists that are too long for a string are left out. */
static char *write_lists(const struct ranks lists[3]) {
    size_t most = ((size_t)lists[0].count + (size_t)lists[1].count + (size_t)lists[2].count + 3) * LONGEST_RUN;
    if (most > LONGEST_LISTS)
        most = LONGEST_LISTS;
    char *scratch = mpi_allocate(most + 2 * LONGEST_RUN, 1), *end = scratch;
    if (!scratch)
        return NULL;
    for (int i = 0; i < 3; i++) {
        *end++ = ' ';
        end = write_ranks(end, scratch + most, lists[i]);
    }
    if (end >= scratch + most)
        strcpy(scratch, " - - -");
    char *text = mpi_allocate(strlen(scratch) + 1, 1);
    if (text)
        strcpy(text, scratch);
    mpi_release(scratch);
    return text;
}

/* Gives a group's ranks in the world, with NONE for those of another job, and frees it. */
static bool take_group(mpi_word group, mpi_word world, struct ranks *ranks, bool *is_foreign) {
    struct ranks own = {0};
    int size = 0;
    mpi.library.group_size(group, &size);
    bool ok = make_ranks(&own, size) && make_ranks(ranks, size);
    for (int i = 0; i < own.count; i++)
        own.at[i] = i;
    ok = ok && mpi.library.group_translate_ranks(group, size, own.at, world, ranks->at) == 0;
    for (int i = 0; i < ranks->count; i++) {
        if (ranks->at[i] < 0) {
            ranks->at[i] = NONE;
            *is_foreign = true;
        }
    }
    mpi_release(own.at);
    mpi.library.group_free(&group);
    return ok;
}

static bool copy_ranks(struct ranks *to, struct ranks from) {
    if (!make_ranks(to, from.count))
        return false;
    memcpy(to->at, from.at, (size_t)from.count * sizeof(int));
    return true;
}

static void mark_absent(struct ranks neighbours) {
    for (int i = 0; i < neighbours.count; i++)
        if (neighbours.at[i] == mpi.abi.proc_null)
            neighbours.at[i] = NOBODY;
}

static bool ask_cartesian(mpi_word comm, struct layout *layout) {
    int dimensions = 0;
    mpi.library.cartdim_get(comm, &dimensions);
    if (!make_ranks(&layout->sources, 2 * dimensions))
        return false;
    int *neighbours = layout->sources.at;
    for (int i = 0; i < dimensions; i++)
        mpi.library.cart_shift(comm, i, 1, &neighbours[2 * i], &neighbours[2 * i + 1]);
    mark_absent(layout->sources);
    return copy_ranks(&layout->destinations, layout->sources);
}

static bool ask_graph(mpi_word comm, struct layout *layout) {
    int count = 0;
    mpi.library.graph_neighbors_count(comm, layout->rank, &count);
    if (!make_ranks(&layout->sources, count))
        return false;
    mpi.library.graph_neighbors(comm, layout->rank, count, layout->sources.at);
    return copy_ranks(&layout->destinations, layout->sources);
}

static bool ask_distributed_graph(mpi_word comm, struct layout *layout) {
    int in = 0, out = 0, weighted = 0;
    struct ranks weights = {0};
    mpi.library.dist_graph_neighbors_count(comm, &in, &out, &weighted);
    if (!make_ranks(&layout->sources, in) || !make_ranks(&layout->destinations, out) || !make_ranks(&weights, in + out))
        return false;
    mpi.library.dist_graph_neighbors(comm, in, layout->sources.at, weights.at, out, layout->destinations.at, weights.at + in);
    mpi_release(weights.at);
    mark_absent(layout->sources);
    mark_absent(layout->destinations);
    return true;
}

static bool ask_topology(mpi_word comm, struct layout *layout) {
    int topology = mpi.abi.undefined;
    mpi.library.topo_test(comm, &topology);
    if (topology == mpi.abi.cart)
        return ask_cartesian(comm, layout);
    if (topology == mpi.abi.graph)
        return ask_graph(comm, layout);
    return topology != mpi.abi.dist_graph || ask_distributed_graph(comm, layout);
}

/* Fills in the hash and the lists. */
static bool summarise(struct layout *layout, struct ranks members, struct ranks remote) {
    struct ranks sources = {0};
    if (!make_ranks(&sources, layout->sources.count))
        return false;
    sources.count = 0;
    for (int i = 0; i < layout->sources.count; i++) {
        int source = layout->sources.at[i];
        if (0 <= source && source < members.count)
            sources.at[sources.count++] = rank_at(members, source);
    }
    layout->hash = hash_ranks(members) + hash_ranks(remote);
    layout->lists = write_lists((struct ranks[]){members, remote, sources});
    mpi_release(sources.at);
    return layout->lists != NULL;
}

void mpi_free_layout(struct layout *layout) {
    mpi_release(layout->peers.at);
    mpi_release(layout->sources.at);
    mpi_release(layout->destinations.at);
    mpi_release(layout->lists);
    mpi_release(layout);
}

static bool ask_members(mpi_word comm, mpi_word world, struct layout *layout) {
    struct ranks members = {0}, remote = {0};
    mpi_word group = 0, remote_group = 0;
    int is_inter = NONE; /* as it stays if a handler of the program's takes an error */
    if (mpi.library.comm_test_inter(comm, &is_inter) != 0 || is_inter == NONE || mpi.library.comm_group(comm, &group) != 0)
        return false;
    mpi.library.group_rank(group, &layout->rank);
    bool ok = take_group(group, world, &members, &layout->is_foreign);
    mpi.library.comm_size(comm, &layout->size);
    if (members.count > layout->size) /* MPICH gives a graph that leaves ranks out the group of its parent */
        members.count = layout->size;
    if (is_inter)
        ok = ok && mpi.library.comm_remote_group(comm, &remote_group) == 0 && take_group(remote_group, world, &remote, &layout->is_foreign);
    else
        ok = ok && ask_topology(comm, layout);
    ok = ok && summarise(layout, members, remote);
    layout->is_inter = is_inter;
    layout->peers = is_inter ? remote : members;
    if (is_inter)
        mpi_release(members.at);
    return ok;
}

static struct layout *keep_layout_if(bool ok, struct layout *layout) {
    if (layout && !ok)
        mpi_free_layout(layout);
    return ok ? layout : NULL;
}

struct layout *mpi_ask_layout(mpi_word comm) {
    mpi_word world = 0;
    if (!mpi_ask_world_group(&world))
        return NULL;
    struct layout *layout = mpi_allocate(1, sizeof *layout);
    bool ok = layout && ask_members(comm, world, layout);
    mpi.library.group_free(&world);
    return keep_layout_if(ok, layout);
}

struct layout *mpi_plain_layout(int rank, int size, int first_world_rank) {
    struct layout *layout = mpi_allocate(1, sizeof *layout);
    if (!layout)
        return NULL;
    *layout = (struct layout){.rank = rank, .size = size, .peers = {.count = size}};
    bool ok = first_world_rank == 0 || make_ranks(&layout->peers, size);
    for (int i = 0; layout->peers.at && i < size; i++)
        layout->peers.at[i] = first_world_rank + i;
    return keep_layout_if(ok && summarise(layout, layout->peers, (struct ranks){0}), layout);
}
