/* The user data of SYCL's streams, and a little of the Unified Runtime. Tests hold
 * this against Intel's headers. */
#ifndef WEFT_SYCL_ABI_H
#define WEFT_SYCL_ABI_H

#include <stddef.h>
#include <stdint.h>

struct sycl_call {
    uint32_t function_id;
    const char *function_name;
    void **args_data; /* a pointer to each parameter */
    const int *ret_data;
};

struct sycl_allocation {
    uintptr_t mem_object_handle, alloc_pointer;
    size_t alloc_size;
};

struct sycl_buffer {
    uintptr_t user_object_handle, host_object_handle;
    const char *element_type;
    uint32_t element_size, dim;
    size_t range[3];
};

struct sycl_accessor {
    uintptr_t buffer_handle, accessor_handle;
    uint32_t target, mode;
};

struct sycl_queue_properties {
    int stype;
    void *pNext;
    uint32_t flags;
};

enum {
    UR_RESULT_ERROR_UNSUPPORTED_FEATURE = 44,
    UR_STRUCTURE_TYPE_QUEUE_PROPERTIES = 14,
    UR_QUEUE_FLAG_PROFILING_ENABLE = 2,
    UR_QUEUE_INFO_DEVICE = 1,
    UR_EVENT_INFO_COMMAND_EXECUTION_STATUS = 3,
    UR_EVENT_STATUS_COMPLETE = 0,
    UR_EVENT_STATUS_ERROR = 4,
    UR_PROFILING_INFO_COMMAND_QUEUED = 0,
    UR_PROFILING_INFO_COMMAND_START = 2,
    UR_PROFILING_INFO_COMMAND_END = 3,
};

/* Each returns 0 for success. */
int urPrintFunctionParams(uint32_t function, const void *params, char *text, size_t room, size_t *size);
int urEventRetain(void *event);
int urEventRelease(void *event);
int urEventGetInfo(void *event, int what, size_t room, void *value, size_t *size);
int urEventGetProfilingInfo(void *event, int what, size_t room, void *value, size_t *size);
int urQueueGetInfo(void *queue, int what, size_t room, void *value, size_t *size);
int urDeviceGetGlobalTimestamps(void *device, uint64_t *device_ns, uint64_t *host_ns);

#endif
