/* A runtime with a device that traces itself, which no real one here can do. It
 * loads the real probe, and uses LLVM's declarations. The device's clock counts
 * microseconds from another origin than the host's. */
#include <dlfcn.h>
#include <omp-tools.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define CALL(event, ...) ((ompt_callback_##event##_t)callbacks[ompt_callback_##event])(__VA_ARGS__)

enum { DEVICE = 2 };

static ompt_callback_t callbacks[64];
static ompt_callback_buffer_request_t request;
static ompt_callback_buffer_complete_t complete;
static ompt_record_ompt_t pending[8];
static size_t count;
static int stopped;

static ompt_set_result_t set_callback(ompt_callbacks_t event, ompt_callback_t callback) {
    callbacks[event] = callback;
    return ompt_set_always;
}

static ompt_device_time_t get_device_time(ompt_device_t *device) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (ompt_device_time_t)(now.tv_sec * 1000000 + now.tv_nsec / 1000) + (device ? 5000000000 : 0);
}

static double translate_time(ompt_device_t *device, ompt_device_time_t time) { return device ? (double)time / 1e6 : 0; }

static ompt_set_result_t set_trace_ompt(ompt_device_t *device, unsigned enable, unsigned event) {
    return device && enable && !event ? ompt_set_always : ompt_set_error;
}

static int start_trace(ompt_device_t *device, ompt_callback_buffer_request_t r, ompt_callback_buffer_complete_t c) {
    request = r;
    complete = c;
    return device != NULL;
}

static int flush_trace(ompt_device_t *device) {
    ompt_buffer_t *buffer;
    size_t bytes;
    request(DEVICE, &buffer, &bytes);
    memcpy(buffer, pending, count * sizeof *pending);
    complete(DEVICE, buffer, count * sizeof *pending, 0, 0);
    complete(DEVICE, buffer, 0, 0, 1);
    count = 0;
    return device != NULL;
}

static int stop_trace(ompt_device_t *device) { return stopped = device != NULL; }

static ompt_record_ompt_t *get_record_ompt(ompt_buffer_t *buffer, ompt_buffer_cursor_t at) {
    return (ompt_record_ompt_t *)buffer + at;
}

static int advance_buffer_cursor(ompt_device_t *device, ompt_buffer_t *buffer, size_t bytes, ompt_buffer_cursor_t at,
                                 ompt_buffer_cursor_t *next) {
    return device && buffer && (*next = at + 1) < bytes / sizeof *pending;
}

static ompt_interface_fn_t lookup(const char *name) {
#define OFFER(function) \
    if (strcmp(name, "ompt_" #function) == 0) \
    return (ompt_interface_fn_t)(ompt_##function##_t){function}
    OFFER(set_callback);
    OFFER(get_device_time);
    OFFER(translate_time);
    OFFER(set_trace_ompt);
    OFFER(start_trace);
    OFFER(flush_trace);
    OFFER(stop_trace);
    OFFER(get_record_ompt);
    OFFER(advance_buffer_cursor);
    return NULL;
}

__attribute__((noinline)) static void omp_offload(ompt_device_t *device) {
    const void *code = __builtin_return_address(0);
    ompt_data_t target = {0};
    ompt_id_t copy = 0, kernel = 0;
    void *host = &target, *there = (void *)0x1000;
    CALL(target_emi, ompt_target, ompt_scope_begin, DEVICE, NULL, NULL, &target, code);
    CALL(target_map_emi, &target, 1, &host, &there, &(size_t){4096}, &(unsigned){1}, code);
    CALL(target_data_op_emi, ompt_scope_beginend, NULL, &target, &copy, ompt_target_data_transfer_to_device_async, host, -1,
         there, DEVICE, 4096, code);
    CALL(target_submit_emi, ompt_scope_begin, &target, &kernel, 8);
    usleep(1000);
    ompt_device_time_t start = get_device_time(device);
    usleep(50 * 1000);
    CALL(target_submit_emi, ompt_scope_end, &target, &kernel, 8);
    CALL(target_emi, ompt_target, ompt_scope_end, DEVICE, NULL, NULL, &target, code);

    /* Out of order, and the copy overlaps the kernel. */
    pending[count++] = (ompt_record_ompt_t){ompt_callback_target_submit_emi, start + 10000, 0, target.value,
                                            {.target_kernel = {kernel, 8, 4, start + 40000}}};
    pending[count++] = (ompt_record_ompt_t){
        ompt_callback_target_data_op_emi, start + 5000, 0, target.value,
        {.target_data_op = {copy, ompt_target_data_transfer_to_device, host, -1, there, DEVICE, 4096, start + 15000, code}}};
    pending[count++] = (ompt_record_ompt_t){ompt_callback_target_emi, start + 45000, 0, target.value,
                                            {.target = {ompt_target, ompt_scope_end, DEVICE, 0, target.value, code}}};
}

int main(void) {
    void *probe = dlopen(getenv("OMP_TOOL_LIBRARIES"), RTLD_NOW);
    ompt_start_tool_result_t *tool =
        ((ompt_start_tool_result_t * (*)(unsigned, const char *)) dlsym(probe, "ompt_start_tool"))(202111, "fake");
    tool->initialize(lookup, -1, &tool->tool_data);
    ompt_device_t *device = &tool;
    CALL(device_initialize, DEVICE, "fake device", device, lookup, NULL);
    CALL(device_load, DEVICE, "kernels.bin", 0, NULL, 99, NULL, NULL, 5);
    omp_offload(device); // offload
    usleep(200 * 1000); /* the records come long after the fact */
    CALL(device_unload, DEVICE, 5);
    CALL(device_finalize, DEVICE);
    tool->finalize(&tool->tool_data);
    return !stopped;
}
