/* Taking up the program's MPI: the table of entries, and what the probe needs of the library. */
#include "polls.h"
#include "tracer.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>

struct mpi_process mpi = {.is_threaded = true, .highest_tag = INT_MAX, .lock = PTHREAD_MUTEX_INITIALIZER};

#define DESCRIBE(name, parameters, tracer, class, form, detail) {parameters, CLASS_##class, form, detail},
const struct entry mpi_entries[MPI_ENTRY_COUNT] = {MPI_ENTRIES(DESCRIBE)};

const char *mpi_name(enum mpi_entry entry) {
#define NAME(name, ...) "MPI_" #name,
    static const char names[MPI_ENTRY_COUNT][sizeof "MPI_Intercomm_create_from_groups" + 1] = {MPI_ENTRIES(NAME)};
    return names[entry];
}

int mpi_forward_many(const struct mpi_call *call) {
    typedef mpi_word w;
    typedef int function(w, w, w, w, w, w, w, w, w, w, w, w, w);
    _Static_assert(MPI_MOST_ARGS == 13, "each is passed on");
    const mpi_word *a = call->args;
    return ((function *)call->real)(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12]);
}

void *mpi_allocate(size_t count, size_t size) {
    int error = errno;
    void *memory = calloc(count ? count : 1, size);
    errno = error;
    return memory;
}

void mpi_release(void *memory) {
    int error = errno;
    free(memory);
    errno = error;
}

bool mpi_is_error_class(int error, int class) {
    int found = 0;
    return error != 0 && mpi.library.error_class(error, &found) == 0 && found == class;
}

bool mpi_is_truncation(int error) { return mpi_is_error_class(error, mpi.abi.err_truncate); }

/* Returns the name of a function that the library lacks, or NULL. */
static const char *find_library(mpi_lookup *lookup) {
    struct library *library = &mpi.library;
    const struct {
        void *function;
        const char *name;
    } needed[] = {
        {&library->type_size, lookup("PMPI_Type_size_c") ? "PMPI_Type_size_c" : "PMPI_Type_size_x"},
        {&library->test_cancelled, "PMPI_Test_cancelled"},
        {&library->error_class, "PMPI_Error_class"},
        {&library->request_get_status, "PMPI_Request_get_status"},
        {&library->test, "PMPI_Test"},
        {&library->initialized, "PMPI_Initialized"},
        {&library->finalized, "PMPI_Finalized"},
        {&library->query_thread, "PMPI_Query_thread"},
        {&library->comm_get_attr, "PMPI_Comm_get_attr"},
        {&library->comm_test_inter, "PMPI_Comm_test_inter"},
        {&library->comm_size, "PMPI_Comm_size"},
        {&library->comm_group, "PMPI_Comm_group"},
        {&library->comm_remote_group, "PMPI_Comm_remote_group"},
        {&library->group_size, "PMPI_Group_size"},
        {&library->group_rank, "PMPI_Group_rank"},
        {&library->group_translate_ranks, "PMPI_Group_translate_ranks"},
        {&library->group_free, "PMPI_Group_free"},
        {&library->topo_test, "PMPI_Topo_test"},
        {&library->cartdim_get, "PMPI_Cartdim_get"},
        {&library->cart_shift, "PMPI_Cart_shift"},
        {&library->graph_neighbors_count, "PMPI_Graph_neighbors_count"},
        {&library->graph_neighbors, "PMPI_Graph_neighbors"},
        {&library->dist_graph_neighbors_count, "PMPI_Dist_graph_neighbors_count"},
        {&library->dist_graph_neighbors, "PMPI_Dist_graph_neighbors"},
    };
    for (size_t i = 0; i < sizeof needed / sizeof *needed; i++) {
        void *function = lookup(needed[i].name);
        if (!function)
            return needed[i].name;
        memcpy(needed[i].function, &function, sizeof function);
    }
    library->group_from_session_pset = lookup("PMPI_Group_from_session_pset");
    return NULL;
}

static bool understand_library(mpi_lookup *lookup) {
    if (!mpi_detect_abi(lookup, &mpi.abi)) {
        weft_note("the program's MPI has an ABI that weft does not know, so its calls are not traced; "
                  "weft knows those of MPICH, Open MPI and MPI 5");
        return false;
    }
    const char *missing = find_library(lookup);
    if (missing) {
        char note[160];
        snprintf(note, sizeof note, "the program's MPI has no %s, so its calls are not traced; weft needs MPI 3 or later", missing);
        weft_note(note);
    }
    return !missing;
}

/* The child of a fork keeps its parent's counts, but must define its strings again. */
static void start_child(void) {
    pthread_mutex_init(&mpi.lock, NULL);
    mpi.forks++;
    for (size_t i = 0; i < MPI_ENTRY_COUNT; i++)
        atomic_store_explicit(&mpi.names[i], 0, memory_order_relaxed);
}

static void lock_for_fork(void) { take_lock(); }
static void unlock_after_fork(void) { drop_lock(); }

WEFT_EXPORT RARE mpi_attach weft_mpi_attach;

bool weft_mpi_attach(mpi_lookup *lookup, mpi_tracer *tracers[MPI_ENTRY_COUNT]) {
    int error = errno;
    bool is_traced = weft_start() && understand_library(lookup);
    if (is_traced) {
        const char *excluded = getenv("WEFT_MPI_EXCLUDE");
        mpi.chosen = (EVERY_GROUP & ~(unsigned)(excluded ? atoi(excluded) : 0)) | GROUP_SETUP;
        atomic_store(&mpi.wanted, mpi.chosen);
        mpi_calibrate_polls();
        pthread_atfork(lock_for_fork, unlock_after_fork, start_child);
#define TRACER(name, parameters, tracer, ...) trace_##tracer,
        static mpi_tracer *const all[MPI_ENTRY_COUNT] = {MPI_ENTRIES(TRACER)};
        memcpy(tracers, all, sizeof all);
    }
    errno = error;
    return is_traced;
}
