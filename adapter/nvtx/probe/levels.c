/* How many pushed ranges each thread has open in each domain. Only that thread touches its counts. */
#include "tool.h"

#include <limits.h>
#include <pthread.h>

static __thread int default_depth __attribute__((tls_model("initial-exec")));

/* A loaded library gets little thread-local storage, so the other domains' counts are on the heap. */
struct depths {
    size_t count;
    int exit_rounds; /* how often the thread's destructors have run */
    int by_number[];
};

static pthread_key_t depths_key;
static bool has_depths_key;

static bool has_open_range(const struct depths *depths) {
    for (size_t i = 0; i < depths->count; i++)
        if (depths->by_number[i] > 0)
            return true;
    return false;
}

/* The program's own destructors may yet pop, so open ranges stay until the last round. */
static void release_depths(void *value) {
    struct depths *depths = value;
    depths->exit_rounds++;
    bool is_needed = depths->exit_rounds < PTHREAD_DESTRUCTOR_ITERATIONS && has_open_range(depths);
    if (!is_needed || pthread_setspecific(depths_key, depths) != 0)
        nvtx_free(depths);
}

static void create_depths_key(void) { has_depths_key = pthread_key_create(&depths_key, release_depths) == 0; }

bool nvtx_start_levels(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_depths_key);
    return has_depths_key;
}

/* Replaces the thread's counts, which may be NULL, with more of them. Without memory it keeps them, and returns NULL. */
static struct depths *grow_depths(struct depths *old, size_t count) {
    struct depths *grown = nvtx_allocate(sizeof *grown + count * sizeof(int));
    if (!grown || pthread_setspecific(depths_key, grown) != 0) {
        nvtx_free(grown);
        return NULL;
    }
    if (old)
        memcpy(grown, old, sizeof *old + old->count * sizeof(int));
    grown->count = count;
    nvtx_free(old);
    return grown;
}

int *nvtx_depth(const struct nvtx_name *domain) {
    if (!domain)
        return &default_depth;
    struct depths *depths = pthread_getspecific(depths_key);
    if (!depths || domain->number >= depths->count)
        depths = grow_depths(depths, 2 * (domain->number + 1));
    return depths ? &depths->by_number[domain->number] : NULL;
}
