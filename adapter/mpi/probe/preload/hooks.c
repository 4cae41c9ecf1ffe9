/* Putting hooks in the place of an object's functions. */
#include "preload.h"

#define MOST_HOOKS 4096 /* a library and its bindings take about a third */
#define HOOK_BYTES 48
#define STUB_BYTES 16
#define QUOTE(text) #text
#define DIGITS(number) QUOTE(number)

_Static_assert(sizeof(struct hook) == HOOK_BYTES && offsetof(struct hook, handler) == 0, "as the stubs have it");

__attribute__((used)) struct hook hooks[MOST_HOOKS];
__attribute__((used)) THREAD_LOCAL const struct hook *current_hook;

/* Each hook has a stub, which sets current_hook and jumps to the handler. It leaves every argument as it is. */
extern const char stubs[MOST_HOOKS][STUB_BYTES];

#if defined(__x86_64__)
#define STUB                                  \
    ".byte 0xf3, 0x0f, 0x1e, 0xfa\n" /* endbr64 */ \
    "leaq hooks+.Lhook(%rip), %r11\n"         \
    ".byte 0xe9\n.long .Lhandle - . - 4\n" /* a jump that is never shortened */
#define HANDLE                                \
    "movq current_hook@gottpoff(%rip), %r10\n" \
    "movq %r11, %fs:(%r10)\n"                 \
    "jmp *(%r11)\n"
#elif defined(__aarch64__)
#define STUB                             \
    "hint 34\n" /* bti c */              \
    "adrp x17, hooks+.Lhook\n"           \
    "add x17, x17, :lo12:hooks+.Lhook\n" \
    "b .Lhandle\n"
#define HANDLE                                   \
    "mrs x16, tpidr_el0\n"                       \
    "adrp x9, :gottprel:current_hook\n"          \
    "ldr x9, [x9, :gottprel_lo12:current_hook]\n" \
    "str x17, [x16, x9]\n"                       \
    "ldr x16, [x17]\n"                           \
    "br x16\n"
#else
#define HAS_NO_STUBS
#define STUB ".zero " DIGITS(STUB_BYTES) "\n"
#define HANDLE ""
#endif

__asm__(".pushsection .text\n.balign " DIGITS(STUB_BYTES) "\n"
        ".globl stubs\n.hidden stubs\n.type stubs, %function\n"
        "stubs:\n.cfi_startproc\n"
        ".set .Lhook, 0\n"
        ".rept " DIGITS(MOST_HOOKS) "\n" STUB ".set .Lhook, .Lhook + " DIGITS(HOOK_BYTES) "\n.endr\n"
        ".Lhandle:\n" HANDLE
        ".cfi_endproc\n.size stubs, . - stubs\n.popsection");

const struct hook *hook_of_stub(const void *address) {
    uintptr_t offset = (uintptr_t)address - (uintptr_t)stubs;
    return offset < sizeof stubs && offset % STUB_BYTES == 0 ? &hooks[offset / STUB_BYTES] : NULL;
}

const struct hook *hook_of_code(const void *address) {
    for (const struct hook *hook = hooks; hook < hooks + MOST_HOOKS; hook++)
        if (hook->real && module_holds(hook->module, address) && (uintptr_t)address - (uintptr_t)hook->real < hook->symbol->st_size)
            return hook;
    return NULL;
}

void free_hooks(const struct module *module) {
    for (struct hook *hook = hooks; hook < hooks + MOST_HOOKS; hook++)
        if (hook->module == module)
            hook->real = NULL;
}

struct hooking {
    const struct object *object;
    struct module *module; /* NULL while they are only counted */
    size_t count;
    struct hook *unused; /* none before it is free */
    struct unlocked pages;
    const char *problem;
};

/* Aliases share a hook, so that they still compare equal. */
static struct hook *take_hook(struct hooking *hooking, struct hook wanted) {
    for (struct hook *hook = hooks; hook < hooking->unused; hook++)
        if (hook->real == wanted.real && hook->module == wanted.module && hook->entry == wanted.entry && hook->handler == wanted.handler)
            return hook;
    while (hooking->unused < hooks + MOST_HOOKS && hooking->unused->real)
        hooking->unused++;
    if (hooking->unused == hooks + MOST_HOOKS)
        return NULL;
    *hooking->unused = wanted;
    return hooking->unused++;
}

static void hook_symbol(const ElfW(Sym) * symbol, const char *text, void *context) {
    struct hooking *hooking = context;
    struct name name = parse_name(text);
    mpi_function *real = (mpi_function *)(hooking->object->bias + symbol->st_value);
    if (name.entry == MPI_ENTRY_COUNT || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || !segment_at(hooking->object, (const void *)real))
        return;
    if (!name.is_of_c && !is_spelled_for_fortran(hooking->object, text))
        return;
    hooking->count++;
    if (!hooking->module || hooking->problem)
        return;
    if (!unlock_word(&hooking->pages, hooking->object, &symbol->st_value)) {
        hooking->problem = "the system forbids a change to its symbols";
        return;
    }
    mpi_function *handler = handler_for(hooking->module->role, name);
    const struct hook *hook = take_hook(hooking, (struct hook){handler, real, hooking->module, symbol, text, name.entry, name.plain});
    if (!hook) {
        hooking->problem = "the process has too many libraries that define MPI's functions";
        return;
    }
    hooking->module->hooked = symbol;
    __atomic_store_n((ElfW(Addr) *)&symbol->st_value, (uintptr_t)stubs[hook - hooks] - hooking->object->bias, __ATOMIC_RELEASE);
}

size_t count_unhooked(const struct object *object) {
    struct hooking hooking = {.object = object};
    object_exports(object, hook_symbol, &hooking);
    return hooking.count;
}

void hook_exports(const struct object *object, struct module *module) {
    struct hooking hooking = {.object = object, .module = module, .unused = hooks};
#ifdef HAS_NO_STUBS
    hooking.problem = "it has no hooks for this processor";
#endif
    object_exports(object, hook_symbol, &hooking);
    lock_pages(&hooking.pages);
    if (hooking.problem)
        complain("weft cannot trace all of this program's MPI: ", hooking.problem);
}

struct rebinding {
    struct objects objects;
    const struct object *object;
    struct unlocked pages;
    bool has_failed;
};

static void rebind_import(struct import import, void *context) {
    struct rebinding *rebinding = context;
    if (!is_in_module(ROLE_LIBRARY | ROLE_FRONT, import.target))
        return;
    const struct object *definer = object_at(rebinding->objects, import.target);
    void *stub = definer ? object_symbol(definer, import.name, import_version(rebinding->object, import)) : NULL;
    const struct hook *hook = hook_of_stub(stub);
    if (!hook || (const void *)hook->real != import.target)
        return;
    if (unlock_word(&rebinding->pages, rebinding->object, import.slot))
        memcpy((void *)import.slot, &stub, sizeof stub);
    else
        rebinding->has_failed = true;
}

void rebind_imports(struct objects objects, const struct object *object) {
    struct rebinding rebinding = {.objects = objects, .object = object};
    object_imports(object, rebind_import, &rebinding);
    lock_pages(&rebinding.pages);
    if (rebinding.has_failed)
        complain("weft cannot trace all of this program's MPI: ", "the system forbids a change to its imports");
}
