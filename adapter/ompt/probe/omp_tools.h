/* The part of OpenMP's tool interface that the probe uses. It is declared here
 * because gcc ships no omp-tools.h; a test holds it against LLVM's. */
#ifndef WEFT_OMP_TOOLS_H
#define WEFT_OMP_TOOLS_H

#include <stddef.h>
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
    ompt_callback_task_create = 5,
    ompt_callback_task_schedule = 6,
    ompt_callback_implicit_task = 7,
    ompt_callback_target = 8,
    ompt_callback_target_data_op = 9,
    ompt_callback_target_submit = 10,
    ompt_callback_control_tool = 11,
    ompt_callback_device_initialize = 12,
    ompt_callback_device_finalize = 13,
    ompt_callback_device_load = 14,
    ompt_callback_device_unload = 15,
    ompt_callback_sync_region_wait = 16,
    ompt_callback_mutex_released = 17,
    ompt_callback_dependences = 18,
    ompt_callback_work = 20,
    ompt_callback_masked = 21,
    ompt_callback_target_map = 22,
    ompt_callback_sync_region = 23,
    ompt_callback_lock_init = 24,
    ompt_callback_lock_destroy = 25,
    ompt_callback_mutex_acquire = 26,
    ompt_callback_mutex_acquired = 27,
    ompt_callback_nest_lock = 28,
    ompt_callback_flush = 29,
    ompt_callback_cancel = 30,
    ompt_callback_reduction = 31,
    ompt_callback_dispatch = 32,
    ompt_callback_target_emi = 33,
    ompt_callback_target_data_op_emi = 34,
    ompt_callback_target_submit_emi = 35,
    ompt_callback_target_map_emi = 36,
    ompt_callback_error = 37,
} ompt_callbacks_t;

typedef enum { ompt_scope_begin = 1, ompt_scope_end = 2, ompt_scope_beginend = 3 } ompt_scope_endpoint_t;

enum { ompt_set_never = 1, ompt_task_initial = 1, ompt_task_taskwait = 16 };
enum { ompt_sync_region_taskgroup = 6, ompt_sync_region_reduction = 7, ompt_sync_region_barrier_teams = 10 };
enum { ompt_dispatch_iteration = 1, ompt_dispatch_ws_loop_chunk = 3, ompt_dispatch_distribute_chunk = 5 };

/* The probe passes these on as numbers. */
typedef unsigned ompt_thread_t, ompt_sync_region_t, ompt_set_result_t, ompt_work_t, ompt_dispatch_t, ompt_task_status_t,
    ompt_dependence_type_t, ompt_mutex_t, ompt_severity_t, ompt_target_t, ompt_target_data_op_t;
typedef uint64_t ompt_id_t, ompt_wait_id_t, ompt_device_time_t, ompt_buffer_cursor_t;
typedef void ompt_device_t, ompt_buffer_t;

typedef struct {
    ompt_data_t variable;
    ompt_dependence_type_t dependence_type;
} ompt_dependence_t;

typedef struct {
    uint64_t start, iterations;
} ompt_dispatch_chunk_t;

typedef void (*ompt_callback_t)(void);
typedef void (*ompt_interface_fn_t)(void);
typedef ompt_interface_fn_t (*ompt_function_lookup_t)(const char *name);
typedef ompt_set_result_t (*ompt_set_callback_t)(ompt_callbacks_t event, ompt_callback_t callback);

typedef struct {
    int (*initialize)(ompt_function_lookup_t lookup, int initial_device, ompt_data_t *tool);
    void (*finalize)(ompt_data_t *tool);
    ompt_data_t tool_data;
} ompt_start_tool_result_t;


/* Device tracing. A record is longer than this, but is only read through a pointer. */
typedef struct {
    ompt_callbacks_t type;
    ompt_device_time_t time;
    ompt_id_t thread_id, target_id;
    union {
        struct {
            ompt_target_t kind;
            ompt_scope_endpoint_t endpoint;
        } target;
        struct {
            ompt_id_t host_op_id;
            ompt_target_data_op_t optype;
            void *src_addr;
            int src_device_num;
            void *dest_addr;
            int dest_device_num;
            size_t bytes;
            ompt_device_time_t end_time;
        } target_data_op;
        struct {
            ompt_id_t host_op_id;
            unsigned requested_num_teams, granted_num_teams;
            ompt_device_time_t end_time;
        } target_kernel;
    } record;
} ompt_record_ompt_t;

#endif
