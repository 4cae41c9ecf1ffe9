/* A library whose run raises events that are called NAME through every probe. It calls
 * the probe as Kokkos does, and weft's dispatcher as an instrumented runtime does. */
#include "common.h"

#include "../../../../internal/source/dispatcher/native/xpti.h"

#include <dlfcn.h>

#define STRING(word) #word
#define TEXT(word) STRING(word)
#define CALL(library, result, function, parameters) ((result(*) parameters)dlsym(library, function))

/* It is all on one line, since compilers differ on which is a region's. */
#line LINE
__attribute__((noinline)) void NAME(void) { WEFT_SCOPE(app, TEXT(NAME), weft_text("text", TEXT(NAME))); _Pragma("omp parallel num_threads(1)") usleep(0); }

static void kokkos(void) {
    void *tool = dlopen(getenv("KOKKOS_TOOLS_LIBS"), RTLD_NOW);
    uint64_t id;
    CALL(tool, void, "kokkosp_push_profile_region", (const char *))(TEXT(NAME));
    for (int i = 0; i < 3; i++) { /* so that the probe comes to expect the name */
        CALL(tool, void, "kokkosp_begin_parallel_for", (const char *, uint32_t, uint64_t *))(TEXT(NAME), 0, &id);
        CALL(tool, void, "kokkosp_end_parallel_for", (uint64_t))(id);
    }
    CALL(tool, void, "kokkosp_pop_profile_region", (void))();
}

static void xpti(const char *name, void *code) {
    enum { TASK_BEGIN = 10, TASK_END };
    void *dispatcher = dlopen(getenv("XPTI_FRAMEWORK_DISPATCHER"), RTLD_NOW);
    struct xpti_payload place = {.name = name, .code_ptr_va = code, .flags = name ? XPTI_HAS_NAME : XPTI_HAS_CODE};
    uint64_t instance;
    uint8_t stream = CALL(dispatcher, uint8_t, "xptiRegisterStream", (const char *))("runtime");
    void *event = CALL(dispatcher, void *, "xptiMakeEvent", (const char *, void *, uint16_t, int, uint64_t *))(
        "", &place, XPTI_ALGORITHM, XPTI_ACTIVE, &instance);
    for (uint16_t type = TASK_BEGIN; type <= TASK_END; type++)
        CALL(dispatcher, int, "xptiNotifySubscribers", (uint8_t, uint16_t, void *, void *, uint64_t, void *))(
            stream, type, NULL, event, instance, NULL);
    CALL(dispatcher, void, "xptiReleaseEvent", (void *))(event);
}

void *run(void *unused) {
    NAME();
    kokkos();
    xpti(TEXT(NAME), NULL);
    xpti(NULL, (void *)NAME);
    return unused;
}
