/* What the files of the Kokkos probe share.
 *
 * Invariants:
 *
 *  1. kokkos_tool is written only while Kokkos initialises, before any thread
 *     launches work.
 *  2. Every callback is passed on to the user's own tool, whatever is recorded.
 *  3. kokkos_self.nested is set while that tool runs, or a fence of weft's. A
 *     callback that finds it set is not the program's, and is only passed on. The
 *     tool's calls of its own entry points arrive so, since weft's hide them.
 */
#ifndef WEFT_KOKKOS_TOOL_H
#define WEFT_KOKKOS_TOOL_H

#include "kokkos_tools.h"
#include "records.h"
#include "weft_probe.h"

#include <string.h>

#define DECLARE(name, ...) WEFT_EXPORT void kokkosp_##name(__VA_ARGS__);
KOKKOS_ENTRY_POINTS(DECLARE)
#undef DECLARE

#pragma GCC visibility push(hidden)

/* The groups of callbacks, in the order of groups.go. RUNTIME cannot be left out. */
enum {
    KERNELS = 1 << 0,
    FENCES = 1 << 1,
    REGIONS = 1 << 2,
    SECTIONS = 1 << 3,
    MARKS = 1 << 4,
    MEMORY = 1 << 5,
    COPIES = 1 << 6,
    DUAL_VIEWS = 1 << 7,
    DECLARED_METADATA = 1 << 8,
    TUNING = 1 << 9,
    RUNTIME = 1 << 30,
};

/* What the time of a kernel or a copy covers. */
enum { ASYNCHRONOUS = 1, FENCED = 2 };

enum kokkos_fence_mode { FENCE_AUTO, FENCE_ALWAYS, FENCE_NEVER };

extern struct kokkos_tool {
    unsigned groups; /* those that are recorded */
    bool chained;    /* the user has a tool too */
    bool globally_fenced;
    bool fences_for_next; /* that tool wants global fencing, and weft does it in place of Kokkos */
    enum kokkos_fence_mode fence_mode;
    uint64_t version;
    void (*fence)(uint32_t device);     /* NULL unless Kokkos offers it */
    void (*own_fence)(uint32_t device); /* that, unless weft may not fence for its own sake */
    struct {
#define DECLARE(name, ...) void (*name)(__VA_ARGS__);
        KOKKOS_ENTRY_POINTS(DECLARE)
#undef DECLARE
    } next; /* the user's tool */
} kokkos_tool;

extern __thread struct kokkos_self {
    uint64_t last_id;
    unsigned nested;
} kokkos_self __attribute__((tls_model("initial-exec")));

WEFT_INLINE bool kokkos_records(unsigned group) { return (kokkos_tool.groups & group) && !kokkos_self.nested; }

/* Calls a function that is not the program's, unless it is NULL. */
#define CALL_NESTED(function, ...)                                                                                     \
    do {                                                                                                               \
        if (function) {                                                                                                \
            kokkos_self.nested++;                                                                                      \
            (function)(__VA_ARGS__);                                                                                   \
            kokkos_self.nested--;                                                                                      \
        }                                                                                                              \
    } while (0)

#define FORWARD(name, ...) CALL_NESTED(kokkos_tool.next.name, __VA_ARGS__)

/* Does what Kokkos would before it called a function of the user's tool. */
#define FENCE_FOR(function)                                                                                            \
    do {                                                                                                               \
        if (kokkos_tool.fences_for_next && (function) && !kokkos_self.nested)                                          \
            CALL_NESTED(kokkos_tool.fence, 0);                                                                         \
    } while (0)

struct kokkos_text {
    const char *start;
    size_t length;
};

WEFT_INLINE struct kokkos_text kokkos_text(const char *text) {
    return (struct kokkos_text){text ? text : "", text ? strlen(text) : 0};
}

WEFT_INLINE struct kokkos_text kokkos_field(const char field[KOKKOS_TEXT]) {
    return (struct kokkos_text){field, strnlen(field, KOKKOS_TEXT - 1)};
}

/* Records an event that the first of its texts names. The IDs of the others
 * become its first arguments. Texts are temporaries, and are known by content. */
void kokkos_emit(unsigned kind, size_t text_count, const struct kokkos_text *texts, size_t count, const uint64_t *args);

#define TEXTS(...)                                                                                                     \
    sizeof((struct kokkos_text[]){__VA_ARGS__}) / sizeof(struct kokkos_text), (const struct kokkos_text[]) {           \
        __VA_ARGS__                                                                                                    \
    }

/* Reads the launcher's settings, and reports whether there is a recorder. */
bool kokkos_configure(void);

/* chain.c */

/* Opens the tool that follows weft, which has the given position in the list. */
void kokkos_open_next(int position);

/* Kokkos keeps one ID for a kernel or a section, and each tool wants its own. So
 * Kokkos gets a handle, which stands for the other tool's ID until it is released.
 * A handle is never 0, and one that is unknown stands for 0. */
uint32_t kokkos_new_handle(uint64_t their_id);
uint64_t kokkos_their_id(uint64_t handle, bool release);

#pragma GCC visibility pop
#endif
