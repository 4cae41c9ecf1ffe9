/* The runtime has no place for a kernel that is given straight to a queue and has no
 * name, nor for any under NDEBUG. So the stack is taken at the first submit of each.
 *
 * Invariant: the lists only grow, at their heads, and an entry never changes. */
#include "sycl.h"

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { LISTS = 256, DEPTH = 40, KEPT = 10 };

static _Atomic(struct stack *) stacks[LISTS];

struct stack {
    struct stack *next;
    uint32_t kernel; /* the ID of its name */
    /* The first caller, and its site. That changes if another library takes its place. */
    const void *code;
    uint32_t site;
    size_t count;
    uint64_t callers[KEPT];
};

/* The IDs are the parent's. */
static void forget_stacks(void) {
    for (int i = 0; i < LISTS; i++)
        atomic_store(&stacks[i], NULL);
}

__attribute__((constructor)) static void forget_stacks_at_fork(void) { pthread_atfork(NULL, NULL, forget_stacks); }

static bool in_runtime(const void *code) {
    Dl_info module;
    return dladdr(code, &module) && strstr(module.dli_fname, "libsycl.so");
}

static struct stack *take_stack(uint32_t kernel) {
    struct stack *stack = calloc(1, sizeof *stack);
    if (!stack)
        return NULL;
    void *frames[DEPTH];
    int depth = backtrace(frames, DEPTH), i = 0;
    while (i < depth && !in_runtime(frames[i]))
        i++;
    while (i < depth && in_runtime(frames[i]))
        i++;
    if (i < depth)
        stack->site = weft_site(stack->code = frames[i]);
    while (i < depth && stack->count < KEPT && (stack->callers[stack->count] = weft_caller(frames[i++])))
        stack->count++;
    stack->kernel = kernel;
    while (!atomic_compare_exchange_weak(&stacks[kernel % LISTS], &stack->next, stack))
        ;
    return stack;
}

static bool is_kernel(const char *name) { return strncmp(name, "typeinfo name", 13) == 0 || strncmp(name, "_Z", 2) == 0; }

void sycl_write_callers(const struct xpti_payload *payload) {
    if (!payload || !payload->name || (payload->source_file && strcmp(payload->source_file, XPTI_NO_FILE) != 0) ||
        !is_kernel(payload->name))
        return;
    uint32_t kernel = weft_string(payload->name, strlen(payload->name));
    struct stack *stack = atomic_load(&stacks[kernel % LISTS]);
    while (stack && stack->kernel != kernel)
        stack = stack->next;
    if (stack && stack->site && weft_site(stack->code) != stack->site)
        stack = NULL;
    int error = errno;
    if (kernel && (stack || (stack = take_stack(kernel))))
        weft_write(weft_header(SYCL_CALLERS, stack->count, stack->count, 0), stack->count, stack->callers);
    errno = error;
}
