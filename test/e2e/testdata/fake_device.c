/* A runtime with a device that traces itself, which no real one here can do. It
 * loads the real probe, and uses LLVM's declarations.
 *
 *   fake_device [standard|rocm|old-rocm [exit|fork|unload|pause]]
 *
 * The first word is whose habits it has, and the second how the program ends. */
#include <dlfcn.h>
#include <omp-tools.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define CALL(event, ...) ((ompt_callback_##event##_t)callbacks[ompt_callback_##event])(__VA_ARGS__)

enum { DEVICE = 2, US = 1000, MS = 1000 * US };

static const struct habits {
    const char *name;
    uint64_t tick;        /* in nanoseconds */
    bool flushes_itself;  /* before it finalises a device */
    bool deletes_manager; /* after that flush */
    bool times_targets;
    double rate_error; /* of translate_time */
} known[] = {
    {.name = "standard", .tick = US, .flushes_itself = true, .times_targets = true},
    {.name = "rocm", .tick = 1, .flushes_itself = true, .deletes_manager = true, .rate_error = 1e-4},
    {.name = "old-rocm", .tick = 1, .rate_error = 1e-4},
}, *habits = known;

static ompt_start_tool_result_t *tool;
static ompt_callback_t callbacks[64];
static ompt_callback_buffer_request_t request;
static ompt_callback_buffer_complete_t complete;
static ompt_record_ompt_t *pending; /* in the tool's buffer */
static size_t count;
static bool has_manager = true, has_tool = true, is_loaded = true;
static pid_t helpers_process; /* where the threads are that a flush waits for */

static void require(bool condition, const char *otherwise) {
    if (!condition) {
        fprintf(stderr, "%s\n", otherwise);
        _exit(1);
    }
}

static ompt_set_result_t set_callback(ompt_callbacks_t event, ompt_callback_t callback) {
    callbacks[event] = callback;
    return ompt_set_always;
}

/* The device's clock has another origin than the host's. */
static ompt_device_time_t get_device_time(ompt_device_t *device) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return device ? ((uint64_t)(now.tv_sec + 5000) * 1000 * MS + (uint64_t)now.tv_nsec) / habits->tick : 0;
}

/* Gives seconds since 1970, which a double holds in steps of 238 ns. */
static double translate_time(ompt_device_t *device, ompt_device_time_t time) {
    const double origin = 1.75e9;
    return device ? (double)(time * habits->tick) * 1e-9 * (1 + habits->rate_error) + origin : 0;
}

static ompt_set_result_t set_trace_ompt(ompt_device_t *device, unsigned enable, unsigned event) {
    return device && enable && !event ? ompt_set_always : ompt_set_error;
}

static int start_trace(ompt_device_t *device, ompt_callback_buffer_request_t r, ompt_callback_buffer_complete_t c) {
    request = r;
    complete = c;
    helpers_process = getpid();
    return device != NULL;
}

static void add_record(ompt_record_ompt_t record) {
    if (!pending) {
        ompt_buffer_t *buffer;
        size_t bytes;
        request(DEVICE, &buffer, &bytes);
        pending = buffer;
    }
    pending[count++] = record;
}

static void deliver(void) {
    if (!pending)
        return;
    complete(DEVICE, pending, count * sizeof *pending, 0, 0);
    complete(DEVICE, pending, 0, 0, 1);
    pending = NULL;
    count = 0;
}

static int flush_trace(ompt_device_t *device) {
    require(has_manager && is_loaded, "a flush after the buffer manager has gone");
    require(getpid() == helpers_process, "a flush that would wait for ever");
    deliver();
    return device != NULL;
}

static int stop_trace(ompt_device_t *device) { return flush_trace(device); }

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

static ompt_device_time_t after(ompt_device_time_t start, uint64_t nanoseconds) { return start + nanoseconds / habits->tick; }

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
    add_record((ompt_record_ompt_t){ompt_callback_target_submit_emi, after(start, 10 * MS), 0, target.value,
                                    {.target_kernel = {kernel, 8, 4, after(start, 40 * MS)}}});
    add_record((ompt_record_ompt_t){ompt_callback_target_data_op_emi, after(start, 10 * MS - 650), 0, target.value,
                                    {.target_data_op = {copy, ompt_target_data_transfer_to_device, host, -1, there, DEVICE,
                                                        4096, after(start, 10 * MS + 650), code}}});
    add_record((ompt_record_ompt_t){ompt_callback_target_emi, habits->times_targets ? after(start, 45 * MS) : 0, 0, target.value,
                                    {.target = {ompt_target, ompt_scope_end, DEVICE, 0, target.value, code}}});
}

static void finalize_tool(void) {
    if (has_tool)
        tool->finalize(&tool->tool_data);
    has_tool = false;
}

static void shut_down(void) {
    if (!is_loaded || getpid() != helpers_process)
        return;
    if (habits->flushes_itself)
        deliver();
    has_manager = !habits->deletes_manager;
    if (has_tool) {
        CALL(device_unload, DEVICE, 5);
        CALL(device_finalize, DEVICE);
    }
    is_loaded = false;
    finalize_tool();
}

static int fork_and_exit(void) {
    int status = 0;
    if (fork() == 0)
        exit(0);
    wait(&status);
    return status != 0;
}

int main(int argc, char **argv) {
    while (argc > 1 && strcmp(argv[1], habits->name) != 0)
        require(++habits < known + sizeof known / sizeof *known, "no such runtime");
    void *probe = dlopen(getenv("OMP_TOOL_LIBRARIES"), RTLD_NOW);
    tool = ((ompt_start_tool_result_t * (*)(unsigned, const char *)) dlsym(probe, "ompt_start_tool"))(202111, "fake");
    tool->initialize(lookup, -1, &tool->tool_data);
    ompt_device_t *device = &tool;
    CALL(device_initialize, DEVICE, "fake device", device, lookup, NULL);
    atexit(shut_down); /* as clang's code does once it has registered its images */
    CALL(device_load, DEVICE, "kernels.bin", 0, NULL, 99, NULL, NULL, 5);
    omp_offload(device); // offload
    usleep(200 * 1000); /* the records come long after the fact */

    const char *ending = argc > 2 ? argv[2] : "exit";
    if (strcmp(ending, "fork") == 0)
        return fork_and_exit();
    if (strcmp(ending, "pause") == 0) /* a hard one, after which the tool does not hear of the unloading */
        finalize_tool();
    if (strcmp(ending, "exit") != 0) /* as dlclose would */
        shut_down();
    return 0;
}
