/* A user's own tool, which checks that it gets its own IDs back. Like many, it
 * calls its own entry points. With -DUNFENCED it asks for no global fencing. */
#include <impl/Kokkos_Profiling_C_Interface.h>

#include <stdio.h>

#define FIRST_ID UINT64_C(0xfedcba9800000000)
enum { SECTION = 77 };

static int position, begun, ended, sections, wrong;

void kokkosp_init_library(int sequence, uint64_t version, uint32_t count, void *devices) {
    (void)version, (void)count, (void)devices;
    position = sequence;
}

void kokkosp_finalize_library(void) {
    printf("tool %d: %d begun, %d ended, %d section calls, %d wrong\n", position, begun, ended, sections, wrong);
}

#ifdef UNFENCED
void kokkosp_request_tool_settings(uint32_t count, struct Kokkos_Tools_ToolSettings *settings) {
    settings->requires_global_fencing = count == 0;
}
#endif

void kokkosp_begin_parallel_for(const char *name, uint32_t device, uint64_t *id) {
    (void)name, (void)device;
    *id = FIRST_ID + begun++;
}

void kokkosp_end_parallel_for(uint64_t id) { wrong += id != FIRST_ID + ended++; }

void kokkosp_begin_parallel_reduce(const char *name, uint32_t device, uint64_t *id) {
    kokkosp_begin_parallel_for(name, device, id);
}

void kokkosp_end_parallel_reduce(uint64_t id) { kokkosp_end_parallel_for(id); }

void kokkosp_create_profile_section(const char *name, uint32_t *id) {
    (void)name;
    *id = SECTION;
}

static void use_section(uint32_t id) {
    sections++;
    wrong += id != SECTION;
}

void kokkosp_start_profile_section(uint32_t id) { use_section(id); }
void kokkosp_stop_profile_section(uint32_t id) { use_section(id); }
void kokkosp_destroy_profile_section(uint32_t id) { use_section(id); }

void kokkosp_request_values(size_t context, size_t input_count, const struct Kokkos_Tools_VariableValue *inputs,
                            size_t output_count, struct Kokkos_Tools_VariableValue *outputs) {
    (void)context, (void)input_count, (void)inputs;
    outputs[output_count - 1].value.int_value = 64;
}
