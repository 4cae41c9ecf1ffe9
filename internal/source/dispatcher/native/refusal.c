/* A runtime looks up every call that it knows, and if one is missing it goes without
 * tracing and says nothing. All that shows here is that the library was loaded and
 * never started. The runtime's own list of names then tells what it wanted. */
#include "dispatcher.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

static const char VARIABLE[] = "XPTI_FRAMEWORK_DISPATCHER";

/* Unlike memmem, this is not stopped by AddressSanitizer's gaps between constants. */
__attribute__((no_sanitize_address)) static const char *search(const char *at, const char *end, const char *text, size_t size) {
    for (; (size_t)(end - at) >= size; at++)
        for (size_t i = 0; at[i] == text[i];)
            if (++i == size)
                return at;
    return NULL;
}

/* Subscribers and runtimes export these themselves. */
static bool is_foreign_export(const char *name) {
    return strncmp(name, "xptiTrace", strlen("xptiTrace")) == 0 || strcmp(name, "xptiQuerySubscriberStreamDetailLevel") == 0;
}

/* Returns a string of the segment that is the name of a call that self lacks. */
static const char *missing_call(void *self, const char *at, const char *end) {
    while ((at = search(at, end, "\0xpti", 5)) && search(++at, end, "", 1))
        if (at[4] >= 'A' && at[4] <= 'Z' && !at[strspn(at, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789")] &&
            !is_foreign_export(at) && !dlsym(self, at))
            return at;
    return NULL;
}

static int examine(struct dl_phdr_info *module, size_t size, void *self) {
    (void)size;
    for (const ElfW(Phdr) *segment = module->dlpi_phdr; segment < module->dlpi_phdr + module->dlpi_phnum; segment++) {
        const char *start = (const char *)(module->dlpi_addr + segment->p_vaddr), *end = start + segment->p_filesz, *name;
        /* The list is among the same constants as the variable's name. */
        if (segment->p_type == PT_LOAD && (segment->p_flags & (PF_R | PF_W)) == PF_R &&
            search(start, end, VARIABLE, sizeof VARIABLE) && (name = missing_call(self, start, end))) {
            say("%s was not traced: it needs %s, which weft's XPTI dispatcher lacks; "
                "set %s to the libxptifw.so that came with it",
                *module->dlpi_name ? module->dlpi_name : program_invocation_short_name, name, VARIABLE);
            return 1;
        }
    }
    return 0;
}

__attribute__((destructor)) static void explain_refusal(void) {
    const char *path = getenv(VARIABLE);
    void *self = ACQUIRE(&state) == UNSTARTED && path && *path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (self)
        dl_iterate_phdr(examine, self);
}
