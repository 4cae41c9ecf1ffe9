/* The handshake with the runtime, and omp_control_tool. */
#include "tool.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

extern const struct gomp_router weft_gomp_router __attribute__((weak));

const struct gomp_router *const ompt_router = &weft_gomp_router;
atomic_bool ompt_paused;
bool ompt_is_libomp;
ompt_set_callback_t ompt_register;
unsigned ompt_groups;
_Atomic uint64_t ompt_id_batches;
__thread uint64_t ompt_last_id __attribute__((tls_model("initial-exec")));

void ompt_emit_text(unsigned kind, const void *code, const char *text, size_t length, size_t count, uint64_t *args) {
    if (!weft_enter())
        return;
    uint32_t site = code ? weft_site(code) : 0;
    args[0] = weft_string(text ? text : "", text ? length : 0);
    if (args[0] && (site || !code))
        weft_write(weft_header(kind, count, 1, site), count, args);
    else
        weft_lose();
    weft_leave();
}

void ompt_emit_outlined(unsigned kind, struct gomp_outlined code, size_t count, uint64_t *args) {
    if (!recording() || !weft_enter())
        return;
    uint32_t caller = weft_site(code.caller);
    args[0] = weft_site(ompt_site_of(code.body));
    if (args[0] && caller)
        weft_write(weft_header(kind, count, 1, caller), count, args);
    else
        weft_lose();
    weft_leave();
}

/* Kokkos loads this library for all to see, so a runtime may find it unasked. */
static void read_groups(void) {
    const char *excluded = getenv("WEFT_OMPT_EXCLUDE");
    if (excluded && *excluded && weft_start())
        ompt_groups = ~(unsigned)atoi(excluded);
}

bool ompt_is_recorded(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_groups);
    return ompt_groups != 0;
}

static int on_control_tool(uint64_t command, uint64_t modifier, void *argument, const void *code) {
    (void)argument;
    enum { START = 1, PAUSE, FLUSH_NOW, END, FIRST_OF_TOOLS = 64 };
    enum { SUCCESS, IGNORED };
    static atomic_bool ended;
    if (atomic_load(&ended))
        return IGNORED;
    if (command != START) /* a mark too comes after what the devices have done */
        ompt_flush_devices();
    /* The record comes before whatever a start lets through, and after what a pause does. */
    if (command == PAUSE || command == END)
        atomic_store(&ompt_paused, true);
    weft_emit(CONTROL, code, WEFT_ARGS(command, modifier));
    if (command == START)
        atomic_store(&ompt_paused, false);
    if (command == END)
        atomic_store(&ended, true);
    if (command == FLUSH_NOW || command == END)
        weft_flush();
    return (command >= START && command <= END) || command >= FIRST_OF_TOOLS ? SUCCESS : IGNORED;
}

static int initialize(ompt_function_lookup_t lookup, int initial_device, ompt_data_t *tool) {
    (void)initial_device, (void)tool;
    if (!(ompt_register = (ompt_set_callback_t)lookup("ompt_set_callback")))
        return 0;
    (void)SUBSCRIBE(control_tool);
    ompt_subscribe_to_host();
    if (ompt_groups & TARGET)
        ompt_subscribe_to_devices();
    return 1;
}

/* Nothing is buffered in the process, so there is nothing to flush. That matters:
 * many ways of ending a program never get here. */
static void finalize(ompt_data_t *tool) {
    (void)tool;
    ompt_forget_devices();
    weft_emit(SHUTDOWN, NULL, WEFT_ARGS(ompt_router && ompt_router->is_pausing()));
}

static bool starts_with(const char *text, const char *prefix) { return text && strncmp(text, prefix, strlen(prefix)) == 0; }

WEFT_EXPORT ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime) {
    static ompt_start_tool_result_t tool = {.initialize = initialize, .finalize = finalize};
    if (!ompt_is_recorded())
        return NULL;
    ompt_is_libomp = starts_with(runtime, "LLVM OMP") || starts_with(runtime, "Intel(R) OMP");
    ompt_emit_text(RUNTIME_RECORD, NULL, TEXT_AND(runtime, runtime ? strlen(runtime) : 0, version));
    return &tool;
}
