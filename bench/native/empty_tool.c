/* An OMPT tool that takes the callbacks that weft takes, and does nothing. Built
 * with -DCOUNT, it prints how many there were. */
#include <omp-tools.h>
#include <stdatomic.h>
#include <stdio.h>

static _Atomic unsigned long calls;

static void callback(void) {
#ifdef COUNT
    calls++;
#endif
}

static int initialize(ompt_function_lookup_t lookup, int device, ompt_data_t *data) {
    (void)device, (void)data;
    /* weft derives the edges of a task graph, and leaves out only that callback. */
    for (ompt_callbacks_t event = 1; event <= ompt_callback_error; event++)
        if (event != ompt_callback_task_dependence)
            ((ompt_set_callback_t)lookup("ompt_set_callback"))(event, callback);
    return 1;
}

static void finalize(ompt_data_t *data) {
    (void)data;
    if (calls)
        printf("%lu\n", calls);
}

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime) {
    (void)version, (void)runtime;
    static ompt_start_tool_result_t tool = {initialize, finalize, {0}};
    return &tool;
}
