/* Telling a call that is inside another from one that follows a call which never returned,
 * because an error handler threw an exception or called longjmp. */
#include "preload.h"

#include <errno.h>
#include <sys/mman.h>

/* Of the unwinder's ABI. */
enum { UNWIND_CONTINUE = 0, UNWIND_STOP = 5 };
typedef int unwind_step(void *frame, void *context);

struct walk {
    int (*backtrace)(unwind_step *step, void *context);
    uintptr_t (*code_of)(void *frame), (*stack_of)(void *frame);

    uintptr_t guard;
    bool has_left_weft, has_passed_guard;
};

/* It is never loaded for this, since the program may later need another copy. */
static void find_unwinder(struct objects objects, void *context) {
    struct walk *walk = context;
    for (const struct object *object = objects.first; object < objects.end && !walk->backtrace; object++) {
        *(void **)&walk->code_of = object_symbol(object, "_Unwind_GetIP", NULL);
        *(void **)&walk->stack_of = object_symbol(object, "_Unwind_GetCFA", NULL);
        if (walk->code_of && walk->stack_of)
            *(void **)&walk->backtrace = object_symbol(object, "_Unwind_Backtrace", NULL);
    }
}

static int look_at_frame(void *frame, void *context) {
    struct walk *walk = context;
    bool is_of_weft = module_holds(&own_module, (const void *)walk->code_of(frame));
    if (is_of_weft && walk->has_left_weft)
        return UNWIND_STOP;
    walk->has_left_weft |= !is_of_weft;
    walk->has_passed_guard = walk->stack_of(frame) > walk->guard;
    return walk->has_passed_guard ? UNWIND_STOP : UNWIND_CONTINUE;
}

/* The guard may have been on a coroutine's stack, which has been freed. */
static bool is_intact(const struct guard *guard) {
    int error = errno;
    bool is_mapped = msync((void *)page_start((uintptr_t)guard), 1, MS_ASYNC) == 0;
    errno = error;
    return is_mapped && guard->canary == canary_of(guard);
}

/* Each test is dearer than the last. A stack that cannot be walked leaves the guard standing,
 * until a call is made from no deeper than it or overwrites it. */
bool is_in_progress(const struct guard *outer, const struct guard *inner) {
    if ((uintptr_t)inner >= (uintptr_t)outer || !is_intact(outer))
        return false;
    struct walk walk = {.guard = (uintptr_t)outer};
    with_objects(find_unwinder, &walk);
    if (walk.backtrace)
        walk.backtrace(look_at_frame, &walk);
    return !walk.has_passed_guard;
}
