/* Starting and ending MPI, in the world model and in sessions, and pausing the recording. */
#include "requests.h"

#include <errno.h>

struct mpi_world mpi_world;

/* The sessions that are open. Any of them can name the world. */
static struct map sessions = EMPTY_MAP;
static atomic_bool has_had_session;

/* A launcher's name for a job. A scheduler's counts only if it started as many tasks as there are ranks,
 * since it may have started only the daemons of another launcher. */
static const struct {
    const char *name, *step, *size;
} job_variables[] = {
    {"PMIX_NAMESPACE", NULL, NULL},
    {"OMPI_MCA_ess_base_jobid", NULL, NULL},
    {"PMI_KVSNAME", NULL, NULL},
    {"PALS_APID", NULL, NULL},
    {"FLUX_JOB_ID", NULL, "FLUX_JOB_SIZE"},
    {"SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_STEP_NUM_TASKS"},
    {"PMI_SPAWNED", NULL, NULL}, /* is no name, but tells a job that MPICH has spawned from its parent */
};

static const char *variable(const char *name) {
    const char *value = name ? getenv(name) : NULL;
    return value ? value : "";
}

static uint64_t find_job(int size) {
    for (size_t i = 0; i < sizeof job_variables / sizeof *job_variables; i++) {
        const char *name = variable(job_variables[i].name);
        bool is_this_job = !job_variables[i].size || atoi(variable(job_variables[i].size)) == size;
        if (*name && is_this_job)
            return id_of_hash(hash_more_text(hash_more(hash_more_text(0, name), 0), variable(job_variables[i].step)));
    }
    return 0;
}

static bool has_world_model(void) {
    int is_initialized = 0, is_finalized = 0;
    mpi.library.initialized(&is_initialized);
    mpi.library.finalized(&is_finalized);
    return is_initialized && !is_finalized;
}

/* Returns one that is open, or 0. */
static mpi_word any_session(void) {
    mpi_word session = 0;
    take_lock();
    for (size_t i = 0; i <= sessions.mask && !session; i++)
        if (sessions.slots[i].value)
            session = sessions.slots[i].key;
    drop_lock();
    return session;
}

bool mpi_ask_world_group(mpi_word *group) {
    if (has_world_model())
        return mpi.library.comm_group(mpi.abi.comm_world, group) == 0;
    mpi_word session = any_session();
    return session && mpi.library.group_from_session_pset && mpi.library.group_from_session_pset(session, "mpi://WORLD", group) == 0;
}

static void ask_highest_tag(void) {
    int *highest = NULL, has_highest = 0;
    if (has_world_model() && mpi.library.comm_get_attr(mpi.abi.comm_world, mpi.abi.tag_ub, &highest, &has_highest) == 0 && has_highest)
        mpi.highest_tag = *highest;
}

/* The world is described even where only sessions are used, so that the process tells its rank. */
static struct comm *world;

static void describe_world(void) {
    struct mpi_world asked = {.is_known = true};
    mpi_word group = 0;
    if (!mpi_ask_world_group(&group))
        return;
    mpi.library.group_rank(group, &asked.rank);
    mpi.library.group_size(group, &asked.size);
    mpi.library.group_free(&group);
    asked.job = find_job(asked.size);
    take_lock();
    if (!mpi_world.is_known) {
        mpi_world = asked;
        world = mpi_new_comm(WORLD_ID, mpi_plain_layout(asked.rank, asked.size, 0));
    }
    drop_lock();
}

void mpi_find_world(void) {
    if (find_comm(mpi.abi.comm_world))
        return;
    describe_world();
    if (!has_world_model())
        return;
    ask_highest_tag();
    take_lock();
    if (world && !map_get(&mpi_comms, mpi.abi.comm_world)) {
        uint64_t self = id_of_hash(hash_more(hash_more_text(0, "self"), (uint64_t)mpi_world.rank));
        mpi_bind_comm(mpi.abi.comm_world, hold_comm(world));
        mpi_bind_comm(mpi.abi.comm_self, mpi_new_comm(self, mpi_plain_layout(0, 1, mpi_world.rank)));
    }
    drop_lock();
}

/* Ends the call that has started MPI. */
static void tell_world(int result) {
    int error = errno;
    if (result == 0)
        mpi_find_world();
    if (result == 0 && world)
        mpi_write_enter(NULL, CLASS_INIT, world, 0, NULL);
    mpi_write_leave(result);
    errno = error;
}

int trace_init(struct mpi_call *call) {
    write_bare_begin(call, NULL);
    int result = forward(call);
    int level = mpi.abi.thread_multiple;
    if (result == 0 && !atomic_load(&has_had_session))
        mpi.library.query_thread(&level);
    atomic_store(&mpi.is_threaded, level == mpi.abi.thread_multiple);
    tell_world(result);
    return result;
}

static void set_paused(const struct mpi_call *call, bool is_paused) {
    unsigned wanted = is_paused ? 0 : mpi.chosen;
    if (atomic_exchange(&mpi.wanted, wanted) != wanted)
        mpi_write_control(call, is_paused);
}

/* MPI suggests these meanings for the levels, and leaves the others to each tool. */
int trace_control(struct mpi_call *call) {
    enum { PAUSE_LEVEL, RESUME_LEVEL, FLUSH_LEVEL };
    int level = int_arg(call, 0);
    if (level == PAUSE_LEVEL || level == RESUME_LEVEL)
        set_paused(call, level == PAUSE_LEVEL);
    else if (level == FLUSH_LEVEL)
        weft_flush();
    return forward(call);
}

int trace_finalize(struct mpi_call *call) {
    set_paused(call, false);
    struct comm *comm = find_comm(mpi.abi.comm_world);
    if (comm) {
        struct share share = {.root = NONE, .sequence = mpi_count_collective(comm)};
        mpi_write_collective(call, comm, MPI_ENTRY_COUNT, &share);
    } else {
        write_bare_begin(call, NULL);
    }
    int result = forward(call);
    mpi_write_leave(result);
    return result;
}

/* A session that is not the process's first or last use of MPI neither joins the job nor leaves it. */
static bool is_using_mpi(void) { return has_world_model() || any_session(); }

int trace_session_init(struct mpi_call *call) {
    atomic_store(&has_had_session, true);
    atomic_store(&mpi.is_threaded, true); /* each session has a level of its own */
    mpi_write_enter(call, is_using_mpi() ? CLASS_COMMUNICATOR : CLASS_INIT, NULL, 0, NULL);
    int result = forward(call);
    if (result == 0) {
        mpi_word session = pointed_handle(call, last_arg(call));
        take_lock();
        map_take(&sessions, session);
        map_add(&sessions, session, &sessions);
        drop_lock();
    }
    tell_world(result);
    return result;
}

int trace_session_finalize(struct mpi_call *call) {
    take_lock();
    map_take(&sessions, pointed_handle(call, 0));
    drop_lock();
    bool is_last = !is_using_mpi();
    if (is_last)
        set_paused(call, false);
    mpi_write_enter(call, is_last ? CLASS_FINALIZE : CLASS_COMMUNICATOR, NULL, 0, NULL);
    int result = forward(call);
    mpi_write_leave(result);
    return result;
}
