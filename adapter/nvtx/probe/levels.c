/* How many pushed ranges each thread has open in each domain. Only that thread touches its counts. */
#include "tool.h"

#include <pthread.h>

static __thread int default_depth __attribute__((tls_model("initial-exec")));

/* A loaded library gets little thread-local storage, so the other domains' counts are on the heap. */
struct depths {
    size_t count;
    int by_number[];
};

static pthread_key_t depths_key;
static bool has_depths_key;

static void create_depths_key(void) { has_depths_key = pthread_key_create(&depths_key, nvtx_free) == 0; }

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
    grown->count = count;
    if (old)
        memcpy(grown->by_number, old->by_number, old->count * sizeof(int));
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
