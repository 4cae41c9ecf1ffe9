/* The entry points that NVTX calls, and the forms of its functions that only convert their arguments. */
#include "tool.h"

#include <dlfcn.h>
#include <stdlib.h>

#define NARROW(text) (&(struct nvtx_attributes){.message_type = NVTX_NARROW, .message.narrow = (text)})
#define WIDE(text) (&(struct nvtx_attributes){.message_type = NVTX_WIDE, .message.wide = (text)})

static void mark_ex(const struct nvtx_attributes *attributes) { nvtx_mark(NULL, attributes); }
static void mark_a(const char *message) { nvtx_mark(NULL, NARROW(message)); }
static void mark_w(const wchar_t *message) { nvtx_mark(NULL, WIDE(message)); }

static uint64_t start_ex(const struct nvtx_attributes *attributes) { return nvtx_start(NULL, attributes); }
static uint64_t start_a(const char *message) { return nvtx_start(NULL, NARROW(message)); }
static uint64_t start_w(const wchar_t *message) { return nvtx_start(NULL, WIDE(message)); }
static void end_range(uint64_t id) { nvtx_end(NULL, id); }

static int push_ex(const struct nvtx_attributes *attributes) { return nvtx_push(NULL, attributes); }
static int push_a(const char *message) { return nvtx_push(NULL, NARROW(message)); }
static int push_w(const wchar_t *message) { return nvtx_push(NULL, WIDE(message)); }
static int pop_range(void) { return nvtx_pop(NULL); }

static void domain_name_category_w(const struct nvtx_name *domain, uint32_t category, const wchar_t *name) {
    char *utf8 = nvtx_utf8(name);
    nvtx_name_category(domain, category, utf8);
    nvtx_free(utf8);
}

static void name_category_a(uint32_t category, const char *name) { nvtx_name_category(NULL, category, name); }
static void name_category_w(uint32_t category, const wchar_t *name) { domain_name_category_w(NULL, category, name); }

static void name_thread_w(uint32_t thread, const wchar_t *name) {
    char *utf8 = nvtx_utf8(name);
    nvtx_name_thread(thread, utf8);
    nvtx_free(utf8);
}

static const struct nvtx_name *register_string_w(const struct nvtx_name *domain, const wchar_t *text) {
    char *utf8 = nvtx_utf8(text);
    const struct nvtx_name *handle = nvtx_register_string(domain, utf8);
    nvtx_free(utf8);
    return handle;
}

static const struct nvtx_name *create_domain_w(const wchar_t *name) {
    char *utf8 = nvtx_utf8(name);
    const struct nvtx_name *handle = nvtx_create_domain(utf8);
    nvtx_free(utf8);
    return handle;
}

/* A program may open a range with one of these and close it with a plain call, or the other way
 * round. So they must count, although their payloads, which have any message, are not read. */
#define UNREAD_PAYLOADS __attribute__((unused)) const struct nvtx_payload *payloads, __attribute__((unused)) size_t count

static void payload_mark(const struct nvtx_name *domain, UNREAD_PAYLOADS) { nvtx_mark(domain, NULL); }
static int payload_push(const struct nvtx_name *domain, UNREAD_PAYLOADS) { return nvtx_push(domain, NULL); }
static int payload_pop(const struct nvtx_name *domain, UNREAD_PAYLOADS) { return nvtx_pop(domain); }
static uint64_t payload_start(const struct nvtx_name *domain, UNREAD_PAYLOADS) { return nvtx_start(domain, NULL); }
static void payload_end(const struct nvtx_name *domain, uint64_t id, UNREAD_PAYLOADS) { nvtx_end(domain, id); }

/* The groups, in the order of launch.go. */
enum { ALWAYS = 0, RANGES = 1 << 0, MARKS = 1 << 1 };

/* NVTX makes a call do nothing if its slot is not filled. */
static const struct filling {
    enum nvtx_module module;
    unsigned slot;
    nvtx_function function;
    unsigned group;
} fillings[] = {
    {NVTX_CORE, NVTX_MARK_EX, (nvtx_function)mark_ex, MARKS},
    {NVTX_CORE, NVTX_MARK_A, (nvtx_function)mark_a, MARKS},
    {NVTX_CORE, NVTX_MARK_W, (nvtx_function)mark_w, MARKS},
    {NVTX_CORE, NVTX_START_EX, (nvtx_function)start_ex, RANGES},
    {NVTX_CORE, NVTX_START_A, (nvtx_function)start_a, RANGES},
    {NVTX_CORE, NVTX_START_W, (nvtx_function)start_w, RANGES},
    {NVTX_CORE, NVTX_END, (nvtx_function)end_range, RANGES},
    {NVTX_CORE, NVTX_PUSH_EX, (nvtx_function)push_ex, RANGES},
    {NVTX_CORE, NVTX_PUSH_A, (nvtx_function)push_a, RANGES},
    {NVTX_CORE, NVTX_PUSH_W, (nvtx_function)push_w, RANGES},
    {NVTX_CORE, NVTX_POP, (nvtx_function)pop_range, RANGES},
    {NVTX_CORE, NVTX_NAME_CATEGORY_A, (nvtx_function)name_category_a, ALWAYS},
    {NVTX_CORE, NVTX_NAME_CATEGORY_W, (nvtx_function)name_category_w, ALWAYS},
    {NVTX_CORE, NVTX_NAME_THREAD_A, (nvtx_function)nvtx_name_thread, ALWAYS},
    {NVTX_CORE, NVTX_NAME_THREAD_W, (nvtx_function)name_thread_w, ALWAYS},
    {NVTX_DOMAINS, NVTX_DOMAIN_MARK, (nvtx_function)nvtx_mark, MARKS},
    {NVTX_DOMAINS, NVTX_DOMAIN_START, (nvtx_function)nvtx_start, RANGES},
    {NVTX_DOMAINS, NVTX_DOMAIN_END, (nvtx_function)nvtx_end, RANGES},
    {NVTX_DOMAINS, NVTX_DOMAIN_PUSH, (nvtx_function)nvtx_push, RANGES},
    {NVTX_DOMAINS, NVTX_DOMAIN_POP, (nvtx_function)nvtx_pop, RANGES},
    {NVTX_DOMAINS, NVTX_DOMAIN_NAME_CATEGORY_A, (nvtx_function)nvtx_name_category, ALWAYS},
    {NVTX_DOMAINS, NVTX_DOMAIN_NAME_CATEGORY_W, (nvtx_function)domain_name_category_w, ALWAYS},
    {NVTX_DOMAINS, NVTX_REGISTER_STRING_A, (nvtx_function)nvtx_register_string, ALWAYS},
    {NVTX_DOMAINS, NVTX_REGISTER_STRING_W, (nvtx_function)register_string_w, ALWAYS},
    {NVTX_DOMAINS, NVTX_CREATE_DOMAIN_A, (nvtx_function)nvtx_create_domain, ALWAYS},
    {NVTX_DOMAINS, NVTX_CREATE_DOMAIN_W, (nvtx_function)create_domain_w, ALWAYS},
};

static const struct payload_filling {
    enum nvtx_payload_slot slot;
    nvtx_function function;
    unsigned group;
} payload_fillings[] = {
    {NVTX_PAYLOAD_MARK, (nvtx_function)payload_mark, MARKS},
    {NVTX_PAYLOAD_PUSH, (nvtx_function)payload_push, RANGES},
    {NVTX_PAYLOAD_POP, (nvtx_function)payload_pop, RANGES},
    {NVTX_PAYLOAD_START, (nvtx_function)payload_start, RANGES},
    {NVTX_PAYLOAD_END, (nvtx_function)payload_end, RANGES},
};

static void fill_slot(const struct nvtx_callbacks *callbacks, const struct filling *filling) {
    nvtx_function **slots;
    unsigned count;
    if (!callbacks->get_slots(filling->module, &slots, &count))
        return;
    if (filling->slot < count && slots[filling->slot])
        *slots[filling->slot] = filling->function;
}

/* A copy, so that all libraries get the same groups, whatever the program does to its environment. */
static bool is_wanted;
static unsigned excluded_groups;

__attribute__((constructor)) static void read_groups(void) {
    const char *bits = getenv("WEFT_NVTX_EXCLUDE");
    is_wanted = bits && *bits;
    if (is_wanted)
        excluded_groups = (unsigned)atoi(bits);
}

/* A static program has another C library than the probe, whose fork would not tell the probe of a child.
 * The loader knows nothing of such a program's code. */
static bool is_in_static_program(nvtx_get_export_table *code) {
    Dl_info module;
    return !dladdr((const void *)code, &module);
}

/* Whether the probe has become the tool of any library. */
static _Atomic bool is_tool;

/* Each library that embeds NVTX calls this once, at its first annotation. Several may do so at once. */
WEFT_EXPORT int InitializeInjectionNvtx2(nvtx_get_export_table *get_export_table) {
    if (!is_wanted || is_in_static_program(get_export_table) || !weft_start())
        return 0;
    const struct nvtx_callbacks *callbacks = get_export_table(NVTX_CALLBACKS);
    if (!callbacks || callbacks->size < sizeof *callbacks) {
        weft_note("some NVTX annotations are not traced: their version of NVTX has no table of callbacks");
        return 0;
    }
    if (!nvtx_start_levels()) {
        weft_note("NVTX is not traced: the program has used up the keys for thread-specific data");
        return 0;
    }
    for (size_t i = 0; i < sizeof fillings / sizeof *fillings; i++)
        if (!(fillings[i].group & excluded_groups))
            fill_slot(callbacks, &fillings[i]);
    is_tool = true;
    return 1;
}

static void fill_payload_slots(const struct nvtx_segment *segment) {
    for (size_t i = 0; i < sizeof payload_fillings / sizeof *payload_fillings; i++) {
        const struct payload_filling *filling = &payload_fillings[i];
        if (!(filling->group & excluded_groups) && filling->slot < segment->count)
            segment->slots[filling->slot] = filling->function;
    }
}

/* A library calls this once for each extension that it uses, after InitializeInjectionNvtx2. */
WEFT_EXPORT int InitializeInjectionNvtxExtension(const struct nvtx_extension *extension) {
    if (!is_tool)
        return 0;
    bool is_known = extension->id == NVTX_PAYLOADS && extension->layout == NVTX_PAYLOADS_LAYOUT;
    if (is_known && extension->segment_count > 0)
        fill_payload_slots(&extension->segments[0]);
    return 1;
}
