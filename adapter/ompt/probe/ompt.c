/* The handshake with the runtime, and omp_control_tool. */
#include "tool.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

atomic_bool ompt_paused;
ompt_set_callback_t ompt_register;
struct weft_gomp_region (*ompt_take_gcc_body)(void);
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
    void *stand_in = dlopen("libweft-gomp.so", RTLD_LAZY | RTLD_NOLOAD);
    if (stand_in)
        *(void **)&ompt_take_gcc_body = dlsym(stand_in, "weft_gomp_take_region");
    else
        dlerror(); /* or the program would find this one */

    const char *excluded = getenv("WEFT_OMPT_EXCLUDE");
    unsigned groups = ~(unsigned)(excluded ? atoi(excluded) : 0);
    (void)SUBSCRIBE(control_tool);
    ompt_subscribe_to_host(groups);
    if (groups & TARGET)
        ompt_subscribe_to_devices();
    return 1;
}

/* Nothing is buffered in the process, so there is nothing to flush. That matters:
 * many ways of ending a program never get here. */
static void finalize(ompt_data_t *tool) {
    (void)tool;
    weft_emit(SHUTDOWN, NULL, 0, NULL);
}

WEFT_EXPORT ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime) {
    static ompt_start_tool_result_t tool = {.initialize = initialize, .finalize = finalize};
    /* Kokkos loads this library for all to see, so the runtime may find it unasked. */
    const char *excluded = getenv("WEFT_OMPT_EXCLUDE");
    if (!excluded || !*excluded || !weft_start())
        return NULL;
    ompt_emit_text(RUNTIME, NULL, TEXT_AND(runtime, runtime ? strlen(runtime) : 0, version));
    return &tool;
}
