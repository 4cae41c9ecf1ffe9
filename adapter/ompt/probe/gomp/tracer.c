/* Attaching to libgomp's calls, and the lives of its threads. */
#include "gomp.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

__thread struct gomp_place gomp_place __attribute__((tls_model("initial-exec")));
__thread bool gomp_thread_known __attribute__((tls_model("initial-exec")));

static pthread_key_t thread_exit;
static bool attached;
static atomic_bool has_threads; /* in this process, and not only in its parent */

void gomp_begin_thread(unsigned type) {
    static const char name[] = "GNU libgomp";
    gomp_thread_known = true;
    if (!atomic_exchange(&has_threads, true))
        ompt_emit_text(RUNTIME_RECORD, NULL, TEXT_AND(name, sizeof name - 1, 0));
    weft_emit(GOMP_THREAD_BEGIN, NULL, WEFT_ARGS(type));
    pthread_setspecific(thread_exit, &gomp_thread_known);
}

static void end_thread(void *unused) {
    (void)unused;
    if (gomp_thread_known)
        weft_emit(GOMP_THREAD_END, NULL, 0, NULL);
}

/* libgomp's threads do not end before their process does. */
__attribute__((destructor)) static void end_process(void) {
    if (atomic_load(&has_threads))
        weft_emit(GOMP_EXIT, NULL, 0, NULL);
}

static void start_afresh(void) {
    gomp_thread_known = false;
    atomic_store(&has_threads, false);
}

/* The linker's names for the start of this library and the end of its code. */
extern const char __ehdr_start[] __attribute__((visibility("hidden"))), __etext[] __attribute__((visibility("hidden")));

/* A call that was the last thing in a body returns here, which names nothing of the program's. */
WEFT_INLINE bool is_in_probe(const void *code) { return (uintptr_t)code - (uintptr_t)__ehdr_start < (uintptr_t)(__etext - __ehdr_start); }

WEFT_INLINE void record(unsigned group, unsigned kind, const void *code, size_t count, const uint64_t *args) {
    if (gomp_wants(group))
        emit(kind, is_in_probe(code) ? NULL : code, count, args);
}

void gomp_record_0(unsigned group, unsigned kind, const void *code) { record(group, kind, code, 0, NULL); }
void gomp_record_1(unsigned group, unsigned kind, const void *code, uint64_t a) { record(group, kind, code, WEFT_ARGS(a)); }

void gomp_record_2(unsigned group, unsigned kind, const void *code, uint64_t a, uint64_t b) {
    record(group, kind, code, WEFT_ARGS(a, b));
}

void gomp_record_3(unsigned group, unsigned kind, const void *code, uint64_t a, uint64_t b, uint64_t c) {
    record(group, kind, code, WEFT_ARGS(a, b, c));
}

void gomp_record_4(unsigned group, unsigned kind, const void *code, uint64_t a, uint64_t b, uint64_t c, uint64_t d) {
    record(group, kind, code, WEFT_ARGS(a, b, c, d));
}

void gomp_record_outlined(unsigned group, unsigned kind, struct gomp_outlined code, size_t count, uint64_t *args) {
    if (is_in_probe(code.caller))
        code.caller = ompt_site_of(code.body);
    if (gomp_wants(group))
        ompt_emit_outlined(kind, code, count, args);
}

void *gomp_allocate(size_t size) {
    void *memory = malloc(size);
    if (!memory) {
        fprintf(stderr, "weft: out of memory for %zu bytes of an OpenMP construct\n", size);
        exit(EXIT_FAILURE);
    }
    return memory;
}

static const struct gomp_runtime *runtime_of_body(const void *caller) { return is_in_probe(caller) ? gomp_place.runtime : NULL; }
static void begin_initial_thread(void) { gomp_wants(REGIONS); }

/* libgomp does not read this variable, but it is how OpenMP's users switch any tool off. */
static bool tools_are_off(void) {
    const char *setting = getenv("OMP_TOOL");
    return setting && *setting && strcasecmp(setting, "enabled") != 0;
}

static void attach_once(void) {
    attached = !tools_are_off() && ompt_is_recorded() && pthread_key_create(&thread_exit, end_thread) == 0 &&
               pthread_atfork(NULL, NULL, start_afresh) == 0;
}

static const struct gomp_tracer *attach(void) {
#define TRACER_VALUE(name) .name = gomp_##name,
    static const struct gomp_tracer tracer = {
        .runtime_of_body = runtime_of_body, .begin_initial_thread = begin_initial_thread, GOMP_TRACERS(TRACER_VALUE)};
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, attach_once);
    return attached ? &tracer : NULL;
}

WEFT_EXPORT const struct gomp_probe weft_gomp_probe = {attach, weft_note};
