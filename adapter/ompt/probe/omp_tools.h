/* The part of OpenMP's tool interface that the probe uses. It is declared here
 * because gcc ships no omp-tools.h; a test holds it against LLVM's. */
#ifndef WEFT_OMP_TOOLS_H
#define WEFT_OMP_TOOLS_H

#include <stdint.h>

typedef union {
    uint64_t value;
    void *ptr;
} ompt_data_t;

typedef struct ompt_frame_t ompt_frame_t;

typedef enum {
    ompt_callback_thread_begin = 1,
    ompt_callback_thread_end = 2,
    ompt_callback_parallel_begin = 3,
    ompt_callback_parallel_end = 4,
    ompt_callback_implicit_task = 7,
    ompt_callback_sync_region_wait = 16,
    ompt_callback_sync_region = 23,
} ompt_callbacks_t;

typedef enum { ompt_scope_begin = 1, ompt_scope_end = 2 } ompt_scope_endpoint_t;

/* The probe passes these on as numbers. */
typedef unsigned ompt_thread_t, ompt_sync_region_t, ompt_set_result_t;

typedef void (*ompt_callback_t)(void);
typedef void (*ompt_interface_fn_t)(void);
typedef ompt_interface_fn_t (*ompt_function_lookup_t)(const char *name);
typedef ompt_set_result_t (*ompt_set_callback_t)(ompt_callbacks_t event, ompt_callback_t callback);

typedef struct {
    int (*initialize)(ompt_function_lookup_t lookup, int initial_device, ompt_data_t *tool);
    void (*finalize)(ompt_data_t *tool);
    ompt_data_t tool_data;
} ompt_start_tool_result_t;

typedef void (*ompt_callback_thread_begin_t)(ompt_thread_t type, ompt_data_t *thread);
typedef void (*ompt_callback_thread_end_t)(ompt_data_t *thread);
typedef void (*ompt_callback_parallel_begin_t)(ompt_data_t *task, const ompt_frame_t *frame, ompt_data_t *parallel,
                                               unsigned requested, int flags, const void *code);
typedef void (*ompt_callback_parallel_end_t)(ompt_data_t *parallel, ompt_data_t *task, int flags, const void *code);
typedef void (*ompt_callback_implicit_task_t)(ompt_scope_endpoint_t endpoint, ompt_data_t *parallel, ompt_data_t *task,
                                              unsigned team_size, unsigned index, int flags);
typedef void (*ompt_callback_sync_region_t)(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint,
                                            ompt_data_t *parallel, ompt_data_t *task, const void *code);

#endif
