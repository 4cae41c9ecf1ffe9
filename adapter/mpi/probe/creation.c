/* Making and freeing communicators.
 *
 * Each member works out the same ID from what all of them know. Where the call is a collective on a common
 * parent, that is the parent's ID, the sequence of the call there, and the members. Otherwise it is the members,
 * any tag, and how many such communicators there have been: all members take part in the making of each. */
#include "requests.h"

#include <errno.h>

/* How many communicators have been made, by a hash of what they have in common. */
static struct map made_alike = EMPTY_MAP;

/* Where a call has its parent, which it may lack, and what it does there. */
struct lineage {
    size_t parent;
    bool has_parent, is_collective;
};

static struct lineage lineage_of(const struct mpi_call *call) {
    switch (entry_of(call)->detail) {
    case CONNECTION:
        return (struct lineage){last_arg(call) - 1, true, true};
    case SPAWN:
        return (struct lineage){last_arg(call) - 2, true, true};
    case SUBGROUP:
        return (struct lineage){0, true, false};
    case GROUP:
    case GROUPS:
    case SOCKET:
        return (struct lineage){0, false, false};
    default:
        return (struct lineage){0, true, true};
    }
}

static mpi_word made_handle(const struct mpi_call *call) {
    bool is_last_but_one = entry_of(call)->form & STARTS || entry_of(call)->detail == SPAWN;
    return pointed_handle(call, last_arg(call) - is_last_but_one);
}

/* Needs the lock. */
static uint64_t count_alike(uint64_t likeness) {
    uintptr_t count = (uintptr_t)map_take(&made_alike, likeness) + 1;
    if (!map_add(&made_alike, likeness, (void *)count))
        atomic_store(&mpi.counts_are_lost, true);
    return hash_more(likeness, count);
}

static const char *text_arg(const struct mpi_call *call, size_t i) { return call->args[i] ? pointer_arg(call, i) : ""; }

/* Needs the lock. The tag of MPI_Intercomm_create is left out, since only the leaders need agree on it. */
static uint64_t hash_of_new(const struct mpi_call *call, uint64_t parent, uint64_t sequence, const struct layout *layout) {
    int detail = entry_of(call)->detail;
    uint64_t members = hash_more(layout->hash, (uint64_t)detail);
    switch (detail) {
    case COPY:
    case CHILD:
    case SPAWN:
        return hash_more(hash_more(members, parent), sequence);
    case SUBGROUP:
        return count_alike(hash_more(hash_more(members, parent), (uint64_t)int_arg(call, 2)));
    case GROUP:
        return count_alike(hash_more_text(members, text_arg(call, 1)));
    case GROUPS:
        return count_alike(hash_more_text(members, text_arg(call, 4)));
    default:
        return count_alike(members);
    }
}

/* A duplicate is not asked about, since one from MPI_Comm_idup may not be used yet. */
static struct comm *adopt_comm(const struct mpi_call *call, const struct comm *parent, uint64_t sequence) {
    mpi_word handle = made_handle(call);
    if (!handle || handle == mpi.abi.comm_null)
        return NULL;
    struct layout *layout = NULL;
    bool lacks_parent = lineage_of(call).has_parent && !parent;
    if (!lacks_parent)
        layout = entry_of(call)->detail == COPY ? parent->layout : mpi_ask_layout(handle);
    take_lock();
    uint64_t id = layout ? id_of_hash(hash_of_new(call, parent ? parent->id : 0, sequence, layout)) : 0;
    struct comm *comm = mpi_bind_comm(handle, mpi_new_comm(id, layout));
    drop_lock();
    return comm;
}

/* Counts the call on its parent, and returns whether it has recorded that. */
static bool enter_parent(const struct mpi_call *call, bool begins, struct comm *parent, struct share *share, bool is_recorded) {
    if (!parent || !lineage_of(call).is_collective)
        return false;
    mpi_start_collective(call, parent, share);
    if (parent->layout->is_foreign)
        share->request = 0;
    if (parent->layout->is_foreign || !is_recorded)
        return false;
    mpi_write_collective(begins ? call : NULL, parent, MPI_ENTRY_COUNT, share);
    return true;
}

int trace_create(struct mpi_call *call) {
    bool is_recorded = is_wanted(GROUP_SETUP);
    struct lineage lineage = lineage_of(call);
    struct comm *parent = lineage.has_parent ? find_comm(handle_arg(call, lineage.parent)) : NULL;
    struct share share = {.root = NONE};
    if (!enter_parent(call, true, parent, &share, is_recorded) && is_recorded)
        write_bare_begin(call, parent);

    int result = forward(call);

    int error = errno;
    if (result == 0 && lineage.has_parent && !parent) {
        parent = mpi_learn_comm(handle_arg(call, lineage.parent));
        enter_parent(call, false, parent, &share, is_recorded);
    }
    struct comm *made = result == 0 ? adopt_comm(call, parent, share.sequence) : NULL;
    if (made && is_recorded)
        mpi_write_enter(NULL, CLASS_COMMUNICATOR, made, 0, NULL);
    if (!share.request)
        mpi_keep_bare_request(call, result, GROUP_SETUP);
    mpi_finish_collective(call, result, parent, &share, is_recorded);
    errno = error;
    return result;
}

/* The handle is forgotten first, since another thread may be given it as soon as it is free. */
int trace_comm_free(struct mpi_call *call) {
    bool is_recorded = is_wanted(GROUP_SETUP);
    mpi_word handle = pointed_handle(call, 0);
    bool is_predefined = handle == mpi.abi.comm_world || handle == mpi.abi.comm_self;
    take_lock();
    struct comm *comm = is_predefined ? NULL : map_take(&mpi_comms, handle);
    drop_lock();
    if (is_recorded)
        write_bare_begin(call, comm);
    int result = forward(call);
    take_lock();
    if (comm && result != 0)
        mpi_bind_comm(handle, comm);
    else
        release_comm(comm);
    drop_lock();
    if (is_recorded)
        mpi_write_leave(result);
    return result;
}
