/* The handshake with Kokkos, and the writing of records with text. */
#include "tool.h"

#include <stdio.h>
#include <stdlib.h>

/* A Kokkos that is too old to ask for settings always fences. */
struct kokkos_tool kokkos_tool = {.globally_fenced = true};
__thread struct kokkos_self kokkos_self __attribute__((tls_model("initial-exec")));

void kokkos_emit(unsigned kind, size_t text_count, const struct kokkos_text *texts, size_t count,
                 const uint64_t *args) {
    if (!weft_enter())
        return;
    uint64_t words[text_count + count];
    bool defined = true;
    for (size_t i = 0; i < text_count; i++)
        defined = (words[i] = weft_string(texts[i].start, texts[i].length)) && defined;
    for (size_t i = 0; i < count; i++)
        words[text_count + i] = args[i];
    size_t refs = text_count - 1;
    if (defined)
        weft_write(weft_header(kind, refs + count, refs, (uint32_t)words[0]), refs + count, words + 1);
    else
        weft_lose();
    weft_leave();
}

bool kokkos_configure(void) {
    const char *settings = getenv("WEFT_KOKKOS");
    unsigned excluded = 0, fence_mode = FENCE_NEVER;
    bool recording = settings && sscanf(settings, "%u:%u", &excluded, &fence_mode) == 2 && weft_start();
    kokkos_tool.groups = recording ? ~excluded : 0;
    kokkos_tool.fence_mode = recording ? fence_mode : FENCE_NEVER;
    return recording;
}

void kokkosp_init_library(int position, uint64_t version, uint32_t device_count, void *devices) {
    if (kokkos_self.nested) {
        FORWARD(init_library, position, version, device_count, devices);
        return;
    }
    if (kokkos_configure())
        weft_emit(INITIALIZE, NULL, WEFT_ARGS((uint64_t)position, version, device_count));
    kokkos_tool.version = version;
    kokkos_open_next(position);
    FORWARD(init_library, position + 1, version, device_count, devices);
}

/* Nothing is buffered in the process, so there is nothing to flush. That matters:
 * exit and signals never get here. */
void kokkosp_finalize_library(void) {
    if (kokkos_records(RUNTIME))
        weft_emit(FINALIZE, NULL, 0, NULL);
    FORWARD(finalize_library);
}

/* Kokkos fences before these callbacks, if the tool has them. weft has all, and a
 * fence that the user's tool alone would not cause can deadlock inside a kernel. */
static bool next_has_all_fenced_callbacks(void) {
#define HAS(name) (kokkos_tool.next.name != NULL)
    return HAS(begin_parallel_for) && HAS(begin_parallel_reduce) && HAS(begin_parallel_scan) &&
           HAS(end_parallel_for) && HAS(end_parallel_reduce) && HAS(end_parallel_scan) && HAS(push_profile_region) &&
           HAS(pop_profile_region);
}

void kokkosp_request_tool_settings(uint32_t count, struct kokkos_settings *settings) {
    FORWARD(request_tool_settings, count, settings);
    if (kokkos_self.nested)
        return;
    if (count > 0) {
        bool wanted = settings->global_fencing && kokkos_tool.chained;
        settings->global_fencing = kokkos_tool.fence_mode == FENCE_ALWAYS || (wanted && next_has_all_fenced_callbacks());
        kokkos_tool.globally_fenced = settings->global_fencing;
        kokkos_tool.fences_for_next = wanted && !settings->global_fencing;
    }
    if (kokkos_records(RUNTIME))
        weft_emit(SETTINGS, NULL, WEFT_ARGS(count, kokkos_tool.globally_fenced));
}

void kokkosp_provide_tool_programming_interface(uint32_t count, struct kokkos_actions actions) {
    kokkos_tool.fence = count > 0 ? actions.fence : NULL;
    kokkos_tool.own_fence = kokkos_tool.fence_mode != FENCE_NEVER ? kokkos_tool.fence : NULL;
    if (kokkos_records(RUNTIME))
        weft_emit(TOOL_INTERFACE, NULL, WEFT_ARGS(count));
    FORWARD(provide_tool_programming_interface, count, actions);
}

void kokkosp_parse_args(int count, char **arguments) {
    for (int i = 0; i < count && kokkos_records(RUNTIME); i++)
        kokkos_emit(ARGUMENT, TEXTS(kokkos_text(arguments[i])), WEFT_ARGS((uint64_t)i, (uint64_t)count));
    FORWARD(parse_args, count, arguments);
}

void kokkosp_print_help(char *program) {
    if (kokkos_records(RUNTIME)) {
        kokkos_emit(HELP, TEXTS(kokkos_text(program)), 0, NULL);
        puts("weft takes no tool arguments; `weft record --help` lists its options.");
    }
    FORWARD(print_help, program);
}

void kokkosp_declare_metadata(const char *key, const char *value) {
    if (kokkos_records(DECLARED_METADATA))
        kokkos_emit(DECLARATION, TEXTS(kokkos_text(key), kokkos_text(value)), 0, NULL);
    FORWARD(declare_metadata, key, value);
}
