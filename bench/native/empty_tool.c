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
    static const ompt_callbacks_t events[] = {
        ompt_callback_thread_begin,  ompt_callback_thread_end,  ompt_callback_parallel_begin,   ompt_callback_parallel_end,
        ompt_callback_implicit_task, ompt_callback_sync_region, ompt_callback_sync_region_wait,
    };
    for (size_t i = 0; i < sizeof events / sizeof *events; i++)
        ((ompt_set_callback_t)lookup("ompt_set_callback"))(events[i], callback);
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
