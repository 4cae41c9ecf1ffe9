/* The starts of loops over size_t or a pointer, which libomp gets wrong but which
 * are too common to refuse. gcc gives a loop that counts down a negative step;
 * libomp takes the step as positive, and silently runs no iteration. These start
 * the loop through the calls that clang uses. */
#include "stand_in.h"

#include <stdbool.h>
#include <stdint.h>

typedef unsigned long long ull;

struct location {
    int32_t unused, flags, unused2[2];
    const char *text;
};

enum schedule { STATIC_CHUNKS = 33, STATIC = 34, DYNAMIC = 35, GUIDED = 36, RUNTIME = 37, ORDERED = 32 };

int32_t __kmpc_global_thread_num(struct location *where);
void __kmpc_dispatch_init_8u(struct location *where, int32_t thread, int32_t schedule, uint64_t first, uint64_t last,
                             int64_t step, int64_t chunk);
int GOMP_loop_ull_dynamic_next(ull *from, ull *to); /* serves every schedule */

static bool start(int32_t schedule, bool up, ull first, ull end, ull step, ull chunk, ull *from, ull *to) {
    static struct location where = {.flags = 2, .text = ";unknown;unknown;0;0;;"};
    if (up ? first >= end : first <= end)
        return false;
    /* A step that leaves the range at once may be too large to be signed. */
    if (up ? step >= end - first : -step >= first - end) {
        step = up ? 1 : -1ull;
        end = first + step;
    }
    __kmpc_dispatch_init_8u(&where, __kmpc_global_thread_num(&where), schedule, first, up ? end - 1 : end + 1,
                            (int64_t)step, (int64_t)chunk);
    return GOMP_loop_ull_dynamic_next(from, to);
}

#define ENTRY(name) EXPORT bool GOMP_loop_ull_##name##_start

#define CHUNKED(name, schedule)                                                \
    ENTRY(name)(bool up, ull first, ull end, ull step, ull chunk, ull *from, ull *to) { \
        return start(schedule, up, first, end, step, chunk, from, to);         \
    }

#define AT_RUN_TIME(name, schedule)                                 \
    ENTRY(name)(bool up, ull first, ull end, ull step, ull *from, ull *to) { \
        return start(schedule, up, first, end, step, 0, from, to);  \
    }

CHUNKED(static, chunk ? STATIC_CHUNKS : STATIC)
CHUNKED(dynamic, DYNAMIC)
CHUNKED(guided, GUIDED)
CHUNKED(nonmonotonic_dynamic, DYNAMIC)
CHUNKED(nonmonotonic_guided, GUIDED)
CHUNKED(ordered_static, ORDERED + (chunk ? STATIC_CHUNKS : STATIC))
CHUNKED(ordered_dynamic, ORDERED + DYNAMIC)
CHUNKED(ordered_guided, ORDERED + GUIDED)
AT_RUN_TIME(runtime, RUNTIME)
AT_RUN_TIME(nonmonotonic_runtime, RUNTIME)
AT_RUN_TIME(maybe_nonmonotonic_runtime, RUNTIME)
AT_RUN_TIME(ordered_runtime, ORDERED + RUNTIME)
