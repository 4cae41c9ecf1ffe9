/* Stands in for the Kokkos versions and backends that Debian lacks. It loads a
 * tool as Kokkos does, and calls it through the types of Kokkos's own header.
 *
 *   driver VERSION device [MEMORY_SPACE] | 3.6.00 | tuning [ARGUMENT] | regions
 *
 * Its device is a queue of work, which a fence takes 30 ms a piece to finish. */
#include <impl/Kokkos_Profiling_C_Interface.h>

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct Kokkos_Profiling_SpaceHandle space;
typedef struct Kokkos_Tools_VariableInfo variable;
typedef struct Kokkos_Tools_VariableValue value;

static void *tool;
static struct Kokkos_Profiling_EventSet prototypes;
static struct Kokkos_Tools_ToolSettings settings = {.requires_global_fencing = true};
static space of_the_device = {"Cuda"};
static int queued, tool_fences;

#define CALL_AS(field, symbol, ...) ((__typeof__(prototypes.field))dlsym(tool, "kokkosp_" #symbol))(__VA_ARGS__)
#define CALL(field, ...) CALL_AS(field, field, __VA_ARGS__)

/* Kokkos adds these to a backend's ID. Only a kernel's has the device. */
enum { DEVICE_3 = 3 << 17, INSTANCE_5 = 5, FOR_COPIES = 0xffffff };

static uint32_t openmp = 1 << 24, cuda = 2 << 24;

static void fence(const char *name, uint32_t device) {
    uint64_t id = 0;
    CALL(begin_fence, name, device, &id);
    for (; queued > 0; queued--)
        usleep(30000);
    CALL(end_fence, id);
}

static void requested_fence(uint32_t device) {
    (void)device;
    tool_fences++;
    fence("Kokkos::Tools::Experimental::Impl::tool_invoked_fence: Tool Requested Fence", cuda);
}

static void global_fence(void) {
    if (settings.requires_global_fencing)
        fence("Kokkos::Tools::invoke_kokkosp_callback: Kokkos Profile Tool Fence", cuda);
}

static void kernel(const char *name, uint32_t device) {
    uint64_t id = 0;
    global_fence();
    CALL(begin_parallel_for, name, device, &id);
    queued += device >= cuda;
    global_fence();
    CALL(end_parallel_for, id);
}

static void device(uint32_t number) {
    static char block[16];
    kernel("on the host", openmp + 1);
    printf("global %d, after the host's kernel %d\n", settings.requires_global_fencing, tool_fences);
    kernel("on the device", cuda + number + INSTANCE_5);
    fence("all", cuda);
    fence("one", cuda + INSTANCE_5);
    fence("copies", cuda + FOR_COPIES);
    CALL(begin_deep_copy, of_the_device, "to", block, (space){"Host"}, "from", block + 8, 8);
    queued++;
    CALL(end_deep_copy);
    CALL_AS(modify_dual_view, dual_view_modify, "dual", block, false);
    CALL_AS(sync_dual_view, dual_view_sync, "dual", block, true);
    space full;
    memset(full.name, 'S', sizeof full.name);
    CALL(allocate_data, full, NULL, block, 16);
}

static void regions(void) {
    global_fence();
    CALL_AS(push_region, push_profile_region, "solve");
    kernel("on the device", cuda);
    global_fence();
    CALL_AS(pop_region, pop_profile_region);
    printf("global %d, %d by tools\n", settings.requires_global_fencing, tool_fences);
}

static void tuning(void) {
    Kokkos_Tools_Tuning_String names[] = {"fast", "exact"};
    int64_t sizes[] = {-1, 32, 64};
    variable method = {kokkos_value_string, kokkos_value_categorical, kokkos_value_set, {.set = {2, {.string_value = names}}}, NULL};
    variable size = {kokkos_value_int64, kokkos_value_ordinal, kokkos_value_set, {.set = {3, {.int_value = sizes}}}, NULL};
    variable time = {kokkos_value_double, kokkos_value_ratio, kokkos_value_range,
                     {.range = {{.double_value = 0}, {.double_value = 2.5}, {.double_value = 0.5}, true, false}}, NULL};
    CALL(declare_input_type, "method", 1, &method);
    CALL(declare_output_type, "size", 2, &size);
    CALL(declare_input_type, "time", 3, &time);

    CALL_AS(begin_tuning_context, begin_context, 1);
    CALL(declare_optimization_goal, 1, (struct Kokkos_Tools_OptimzationGoal){3, Kokkos_Tools_Maximize});
    value inputs[] = {{1, {.string_value = "exact"}, &method}, {1, {.string_value = "fast"}, NULL}};
    value output = {2, {.int_value = 32}, &size};
    if (dlsym(tool, "kokkosp_request_values"))
        CALL_AS(request_output_values, request_values, 1, 2, inputs, 1, &output);
    printf("size %ld\n", (long)output.value.int_value);
    CALL_AS(end_tuning_context, end_context, 1, (value){3, {.double_value = 1.5}, &time});
    CALL_AS(begin_tuning_context, begin_context, 1);
    CALL_AS(end_tuning_context, end_context, 1, (value){0});
}

int main(int argc, char **argv) {
    char *path = strtok(strdup(getenv("KOKKOS_TOOLS_LIBS")), ";");
    if (argc < 3 || !(tool = dlopen(path, RTLD_NOW | RTLD_GLOBAL)))
        return 2;
    if (argc > 3 && strcmp(argv[2], "device") == 0)
        snprintf(of_the_device.name, sizeof of_the_device.name, "%s", argv[3]);
    CALL_AS(init, init_library, 0, strtoull(argv[1], NULL, 10), 0, NULL);
    CALL(request_tool_settings, 1, &settings);
    CALL(provide_tool_programming_interface, 1, (struct Kokkos_Tools_ToolProgrammingInterface){.fence = requested_fence});
    if (strcmp(argv[2], "device") == 0) {
        device(DEVICE_3);
    } else if (strcmp(argv[2], "3.6.00") == 0) { /* which has the backend where later releases have the device */
        openmp = 1 << 17;
        cuda = 2 << 17;
        device(0);
    } else if (strcmp(argv[2], "tuning") == 0) {
        tuning();
    } else {
        regions();
    }
    CALL_AS(finalize, finalize_library);
}
