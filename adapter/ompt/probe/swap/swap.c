/* Runs programs that gcc built on LLVM's OpenMP runtime, since GCC's has no tool
 * interface. This is an audit library (see rtld-audit(7)): the loader of every
 * descendant shows it each object before any of that object's code runs, and
 * lets it answer a request for libgomp with a stand-in that brings in libomp.
 *
 * Invariants:
 *
 *  1. The swap is made only if every loaded object is safe on LLVM's runtime.
 *     When in doubt, the program keeps its own.
 *  2. If an unsafe object turns up after the swap, the process never runs its
 *     code on the wrong runtime. During start-up it starts again without the
 *     swap, which nobody can observe. Later it stops, and says why.
 *  3. The loader calls these functions under its lock, one at a time.
 */
#include "swap.h"
#include "recorder.h"

#include <errno.h>
#include <gnu/libc-version.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))

enum { TEXT_SIZE = 1024, STOPPED = 125 };

static const struct link_map *program;
static bool started;           /* the program's own code may have run */
static const char *libomp;     /* set once the swap has been made */
static bool libomp_is_next;    /* the next object is the one that the swap asked for */
static char *stand_in;         /* the path of the library that takes libgomp's place */
static const char *safe;       /* the functions that are safe on libomp */
static char reason[TEXT_SIZE]; /* why there is no swap; once set, it stays */

static void tell_user(const char *text) {
    if (weft_send(WEFT_NOTE, 0, -1, text) != WEFT_SENT)
        dprintf(STDERR_FILENO, "weft: %s\n", text);
}

static void tell_not_traced(const char *why) {
    char text[2 * TEXT_SIZE];
    snprintf(text, sizeof text, "%s stays on GCC's OpenMP runtime, which cannot be traced: %s",
             program_invocation_short_name, why);
    tell_user(text);
}

/* Names this run of this executable, so that neither a child nor the next
 * program that this process executes takes a reason for its own. */
static int print_identity(char text[static TEXT_SIZE]) {
    struct stat executable = {0};
    stat("/proc/self/exe", &executable);
    return snprintf(text, TEXT_SIZE, "%d:%llu:", getpid(), (unsigned long long)executable.st_ino);
}

static void recall_reason(void) {
    char identity[TEXT_SIZE];
    const char *kept = getenv("WEFT_NO_SWAP");
    if (kept && strncmp(kept, identity, (size_t)print_identity(identity)) == 0)
        snprintf(reason, sizeof reason, "%s", kept + strlen(identity));
}

static const char *name_of(const struct link_map *object) {
    return object->l_name[0] ? basename(object->l_name) : program_invocation_short_name;
}

static void inspect(const struct link_map *object) {
    const char *import = object_unsafe_import(object, safe);
    if (import)
        snprintf(reason, sizeof reason, "%s calls %s, which LLVM's runtime lacks or gets wrong", name_of(object), import);
    else if (object_is(object) == LLVM_RUNTIME || (!started && object_needs(object, LLVM_RUNTIME)))
        snprintf(reason, sizeof reason, "it also loads an LLVM runtime of its own (%s); what runs on that is traced",
                 name_of(object));
}

/* Returns the path of libomp, or sets reason. */
static const char *choose_runtime(void) {
    size_t size;
    const char *plan_file = getenv("WEFT_SWAP");
    if (plan_file && strcmp(plan_file, "off") == 0)
        return NULL;
    char *plan = plan_file ? read_file(plan_file, &size) : NULL;
    char *path = plan && strlen(plan) < size ? plan + strlen(plan) + 1 : NULL;
    if (!path || path + strlen(path) == plan + size) {
        snprintf(reason, sizeof reason, "LLVM's libomp was not found; install it (libomp-dev) or name it with --libomp");
        return NULL;
    }
    stand_in = plan;
    safe = path + strlen(path) + 1;
    bool linked = false;
    for (const struct link_map *object = program; object && !reason[0]; object = object->l_next) {
        inspect(object);
        linked |= object_needs(object, GCC_RUNTIME);
    }
    if (!linked && !reason[0])
        snprintf(reason, sizeof reason, "it opens libgomp by name, so what it will call cannot be known");
    /* Older loaders take a versioned symbol only from the library that was linked. */
    if (strverscmp(gnu_get_libc_version(), "2.30") < 0)
        snprintf(reason, sizeof reason, "the swap needs glibc 2.30; link the program with LLVM's libomp");
    return reason[0] ? NULL : path;
}

static _Noreturn void take_back_swap(void) {
    char text[2 * TEXT_SIZE];
    if (!started) {
        strcpy(text + print_identity(text), reason);
        restart_with("WEFT_NO_SWAP", text);
    }
    snprintf(text, sizeof text,
             "stopped %s, which was moved to LLVM's OpenMP runtime and could now go wrong: %s; run it with --no-swap",
             program_invocation_short_name, reason);
    tell_user(text);
    _exit(STOPPED);
}

/* Under any audit library, glibc sets static thread-local storage aside before
 * it has seen the program's libraries. One that needs much, such as jemalloc,
 * would then fail to load. */
static void make_room_for_tls(const struct link_map *object) {
    static const char tunable[] = "glibc.rtld.optional_static_tls=";
    static size_t needed;
    size_t room = 512; /* glibc's default */
    const char *tunables = getenv("GLIBC_TUNABLES") ? getenv("GLIBC_TUNABLES") : "";
    for (const char *at = tunables; (at = strstr(at, tunable)); at++)
        room = strtoul(at + strlen(tunable), NULL, 0);
    char *more;
    if ((needed += object_static_tls(object)) > room &&
        asprintf(&more, "%s%s%s%zu", tunables, tunables[0] ? ":" : "", tunable, needed + 1024) >= 0)
        restart_with("GLIBC_TUNABLES", more);
}

/* Sanitizers misread the thread-local storage of an audited process, and crash. */
static void step_aside(void) {
    char *others = getenv("LD_AUDIT") ? strdup(getenv("LD_AUDIT")) : NULL;
    char *name = others ? strstr(others, "/libweft-swap.so") : NULL;
    if (!name)
        return;
    char *separator = memrchr(others, ':', (size_t)(name - others)), *after = strchrnul(name, ':');
    memmove(separator ? separator : others, after, strlen(after) + 1);
    if (object_needs(program, GCC_RUNTIME))
        tell_not_traced("it is built with a sanitizer; link it with LLVM's libomp to trace it");
    restart_with("LD_AUDIT", others);
}

EXPORT unsigned la_version(unsigned version) {
    struct weft_settings settings;
    /* Zero has the loader ignore this library. ldd must list the real ones. */
    if (!weft_find_recorder(&settings) || getenv("LD_TRACE_LOADED_OBJECTS"))
        return 0;
    recall_reason();
    return version < LAV_CURRENT ? version : LAV_CURRENT;
}

EXPORT void la_activity(uintptr_t *cookie, unsigned activity) {
    if (activity == LA_ACT_CONSISTENT && (const struct link_map *)*cookie == program)
        started = true;
}

static bool is_in_main_namespace(const struct link_map *object) {
    while (object->l_prev)
        object = object->l_prev;
    return object == program;
}

/* libomptarget finds the tool by opening "libomp.so". That name is rarely on the
 * search path, and then no callback about devices ever comes, with no message.
 * Adding a folder to the path could bring in other libraries, or another libomp. */
static const char *loaded_libomp(const char *otherwise) {
    for (const struct link_map *object = program; started && object; object = object->l_next)
        if (object_is(object) == LLVM_RUNTIME)
            return object->l_name;
    return otherwise;
}

EXPORT char *la_objsearch(const char *name, uintptr_t *cookie, unsigned stage) {
    if (stage != LA_SER_ORIG)
        return (char *)name;
    libomp_is_next = libomp && strcmp(name, "libweft-placeholder.so") == 0;
    if (libomp_is_next)
        return (char *)libomp;
    if (strcmp(name, "libomp.so") == 0)
        return (char *)loaded_libomp(name);
    if (runtime_named(name) != GCC_RUNTIME || !is_in_main_namespace((const struct link_map *)*cookie))
        return (char *)name;
    if (!libomp && !reason[0])
        libomp = choose_runtime();
    return libomp ? stand_in : (char *)name;
}

EXPORT unsigned la_objopen(struct link_map *object, Lmid_t namespace, uintptr_t *cookie) {
    (void)cookie;
    if (namespace != LM_ID_BASE)
        return 0;
    if (!program)
        program = object;
    if (!started && object_is_sanitized(object))
        step_aside();
    if (!started)
        make_room_for_tls(object);
    if (libomp && !libomp_is_next) {
        inspect(object);
        if (reason[0])
            take_back_swap();
    } else if (!libomp && reason[0] && object_is(object) == GCC_RUNTIME) {
        tell_not_traced(reason);
    }
    libomp_is_next = false;
    return 0;
}
