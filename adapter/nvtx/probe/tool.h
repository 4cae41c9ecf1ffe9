/* What the files of the NVTX probe share.
 *
 * Invariants:
 *
 *  1. Every library that embeds NVTX has slots of its own, and all are filled with the same
 *     functions. So handles, levels and the IDs of ranges hold throughout the process.
 *  2. A handle points to its text, and never to an ID of the recorder's. It stays good in
 *     the child of a fork, whose IDs start afresh.
 *  3. Levels count the program's calls, whether or not their events could be recorded.
 */
#ifndef WEFT_NVTX_TOOL_H
#define WEFT_NVTX_TOOL_H

#include "abi.h"
#include "records.h"
#include "weft_probe.h"

#pragma GCC visibility push(hidden)

enum { NVTX_BRANCH_BITS = 2 };

/* A domain, a registered string or a category. It is never freed. */
struct nvtx_name {
    _Atomic(struct nvtx_name *) children[1 << NVTX_BRANCH_BITS];
    _Atomic(const struct nvtx_name *) label; /* a category's name, or NULL */
    size_t number;                           /* small, and unique in its table */
    size_t length;
    char text[]; /* and a zero */
};

/* names.c. A domain of NULL is the default one. Equal texts give the same handle, or NULL without memory. */

const struct nvtx_name *nvtx_create_domain(const char *name);
const struct nvtx_name *nvtx_register_string(const struct nvtx_name *domain, const char *text);
void nvtx_name_category(const struct nvtx_name *domain, uint32_t category, const char *name);

/* Returns NULL for a category that has no name. */
const struct nvtx_name *nvtx_category_name(const struct nvtx_name *domain, uint32_t category);

/* levels.c */

/* Reports whether threads can keep levels. Call it before nvtx_depth. */
bool nvtx_start_levels(void);

/* Returns the calling thread's count of the open ranges that it has pushed in a domain, or NULL without memory. */
int *nvtx_depth(const struct nvtx_name *domain);

/* events.c. These are NVTX's own functions for domains. */

void nvtx_mark(const struct nvtx_name *domain, const struct nvtx_attributes *attributes);
int nvtx_push(const struct nvtx_name *domain, const struct nvtx_attributes *attributes);
int nvtx_pop(const struct nvtx_name *domain);
uint64_t nvtx_start(const struct nvtx_name *domain, const struct nvtx_attributes *attributes);
void nvtx_end(const struct nvtx_name *domain, uint64_t id);
void nvtx_name_thread(uint32_t thread, const char *name);

/* text.c */

/* Returns text as UTF-8, for nvtx_free. It returns NULL for NULL, and without memory. */
char *nvtx_utf8(const wchar_t *text);

/* These leave errno alone. */
void *nvtx_allocate(size_t size); /* zeroed */
void nvtx_free(void *memory);

#pragma GCC visibility pop
#endif
