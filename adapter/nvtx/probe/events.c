/* Turns marks, ranges and the names of threads into records. records.go lists their arguments. */
#include "tool.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Returns the ID of a name's text, or 0 for NULL. If that cannot be defined it clears *whole. */
WEFT_INLINE uint32_t define_name(const struct nvtx_name *name, bool *whole) {
    if (!name)
        return 0;
    uint32_t id = weft_string(name->text, name->length);
    *whole &= id != 0;
    return id;
}

static uint32_t define_wide(const wchar_t *text) {
    char *utf8 = nvtx_utf8(text);
    uint32_t id = utf8 ? weft_name(utf8) : 0;
    nvtx_free(utf8);
    return id;
}

/* Returns the ID of the message, or 0 if it cannot be defined. One that is absent is empty. */
WEFT_INLINE uint32_t define_message(const struct nvtx_attributes *a) {
    if (a->message_type == NVTX_NARROW && a->message.narrow)
        return weft_name(a->message.narrow);
    if (a->message_type == NVTX_REGISTERED && a->message.registered)
        return weft_name(a->message.registered->text);
    if (a->message_type == NVTX_WIDE && a->message.wide)
        return define_wide(a->message.wide);
    return weft_name("");
}

/* Returns attributes of which every field can be read: those given, or as much as they have in *spare. */
WEFT_INLINE const struct nvtx_attributes *complete(const struct nvtx_attributes *given, struct nvtx_attributes *spare) {
    enum {
        SIZE_END = offsetof(struct nvtx_attributes, category),
        CATEGORY_END = offsetof(struct nvtx_attributes, color_type),
        PAYLOAD_END = offsetof(struct nvtx_attributes, message_type),
    };
    /* Some programs never set the size, and then it is too small to cover even itself. */
    if (WEFT_LIKELY(given && (given->size >= sizeof *given || given->size < SIZE_END)))
        return given;
    *spare = (struct nvtx_attributes){0};
    if (given && given->size >= CATEGORY_END)
        memcpy(spare, given, given->size >= PAYLOAD_END ? PAYLOAD_END : CATEGORY_END);
    return spare;
}

/* Records a mark, a push or a start. */
static void emit_annotation(unsigned kind, const struct nvtx_name *domain, const struct nvtx_attributes *given, uint64_t range) {
    enum { REFS = 2, PLAIN_ARGS = 3, ALL_ARGS = 6 };
    struct nvtx_attributes spare;
    const struct nvtx_attributes *a = complete(given, &spare);
    if (!weft_enter())
        return;
    uint32_t message = define_message(a);
    bool whole = message != 0;
    uint32_t domain_name = define_name(domain, &whole);
    uint32_t category_name = a->category ? define_name(nvtx_category_name(domain, a->category), &whole) : 0;
    uint64_t args[ALL_ARGS] = {domain_name, category_name, range, a->category, (uint32_t)a->payload_type, a->payload};
    if (!whole)
        weft_lose();
    else if (a->category || a->payload_type)
        weft_write(weft_header(kind, ALL_ARGS, REFS, message), ALL_ARGS, args);
    else
        weft_write(weft_header(kind, PLAIN_ARGS, REFS, message), PLAIN_ARGS, args);
    weft_leave();
}

/* Records a pop or an end. */
static void emit_finish(unsigned kind, const struct nvtx_name *domain, uint64_t range) {
    enum { REFS = 1, ARGS = 2 };
    if (!weft_enter())
        return;
    bool whole = true;
    uint64_t args[ARGS] = {define_name(domain, &whole), range};
    if (whole)
        weft_write(weft_header(kind, ARGS, REFS, 0), ARGS, args);
    else
        weft_lose();
    weft_leave();
}

void nvtx_mark(const struct nvtx_name *domain, const struct nvtx_attributes *attributes) {
    emit_annotation(NVTX_RECORD_MARK, domain, attributes, 0);
}

int nvtx_push(const struct nvtx_name *domain, const struct nvtx_attributes *attributes) {
    int *depth = nvtx_depth(domain);
    if (!depth) {
        weft_lose();
        return NVTX_NO_LEVEL;
    }
    int level = (*depth)++;
    emit_annotation(NVTX_RECORD_PUSH, domain, attributes, (uint64_t)level);
    return level;
}

int nvtx_pop(const struct nvtx_name *domain) {
    int *depth = nvtx_depth(domain);
    if (!depth) {
        weft_lose();
        return NVTX_NO_LEVEL;
    }
    if (*depth == 0) {
        weft_emit(NVTX_RECORD_STRAY_POP, NULL, 0, NULL);
        return NVTX_NO_LEVEL;
    }
    int level = --*depth;
    emit_finish(NVTX_RECORD_POP, domain, (uint64_t)level);
    return level;
}

uint64_t nvtx_start(const struct nvtx_name *domain, const struct nvtx_attributes *attributes) {
    static _Atomic uint64_t last_id;
    uint64_t id = atomic_fetch_add_explicit(&last_id, 1, memory_order_relaxed) + 1;
    emit_annotation(NVTX_RECORD_START, domain, attributes, id);
    return id;
}

void nvtx_end(const struct nvtx_name *domain, uint64_t id) {
    if (id != 0) /* which stands for no range */
        emit_finish(NVTX_RECORD_END, domain, id);
}

/* NVTX asks for the system's ID of the thread, but many programs pass pthread_self(). */
static bool is_caller(uint32_t thread) {
    return thread == (uint32_t)syscall(SYS_gettid) || thread == (uint32_t)pthread_self();
}

void nvtx_name_thread(uint32_t thread, const char *name) {
    if (!name || !weft_enter())
        return;
    uint32_t id = weft_string(name, strlen(name));
    if (id)
        weft_write(weft_header(NVTX_RECORD_THREAD_NAME, 1, 0, id), WEFT_ARGS(is_caller(thread) ? 0 : thread));
    else
        weft_lose();
    weft_leave();
}
