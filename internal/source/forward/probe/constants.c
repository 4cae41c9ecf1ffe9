/* Tells the texts that cannot change, such as literals and __func__, by the memory that they lie in.
 *
 * Invariants:
 *
 *  1. The loader is asked only while a module is being loaded, since an event may come where its lock cannot be taken.
 *  2. Notes are never changed or freed, and the newest comes first. So the first that
 *     covers a live variable is that of its module, whatever was there before.
 */
#include "forward.h"

#include <errno.h>
#include <link.h>
#include <stdlib.h>

struct extent {
    uintptr_t start, end;
};

struct module_note {
    struct extent whole;
    struct extent constant; /* the segments before the first that can be written */
    const struct module_note *older;
};

static _Atomic(const struct module_note *) newest_note;

/* Set if a module could not be noted, since an old note may then cover it. */
static atomic_bool note_is_missing;

static bool covers(struct extent extent, const void *address) {
    return extent.start <= (uintptr_t)address && (uintptr_t)address < extent.end;
}

static const struct module_note *note_of(const void *address) {
    const struct module_note *note = atomic_load(&newest_note);
    while (note && !covers(note->whole, address))
        note = note->older;
    return note;
}

struct module_search {
    const void *code;
    struct module_note found;
};

/* Segments are listed in the order of their addresses. */
static int measure_module(struct dl_phdr_info *info, size_t size, void *data) {
    (void)size;
    struct module_search *search = data;
    struct module_note note = {0};
    bool is_constant = true;
    for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum; segment++) {
        if (segment->p_type != PT_LOAD)
            continue;
        uintptr_t start = info->dlpi_addr + segment->p_vaddr;
        if (!note.whole.end)
            note.whole.start = start;
        note.whole.end = start + segment->p_memsz;
        is_constant &= !(segment->p_flags & PF_W);
        if (is_constant)
            note.constant = note.whole;
    }
    if (!covers(note.whole, search->code))
        return 0;
    search->found = note;
    return 1;
}

static bool overlap(struct extent a, struct extent b) { return a.start < b.end && b.start < a.end; }

/* A library that is loaded again and again tends to land where it was, and then takes no more memory. */
static bool is_noted(const struct module_note *wanted) {
    const struct module_note *note = atomic_load(&newest_note);
    while (note && !overlap(note->whole, wanted->whole))
        note = note->older;
    return note && memcmp(note, wanted, offsetof(struct module_note, older)) == 0;
}

void forward_note_module(const void *code) {
    struct module_search search = {.code = code};
    bool is_found = dl_iterate_phdr(measure_module, &search);
    if (is_found && is_noted(&search.found))
        return;
    int error = errno;
    struct module_note *note = is_found ? malloc(sizeof *note) : NULL;
    errno = error;
    if (!note) {
        atomic_store(&note_is_missing, true);
        return;
    }
    *note = search.found;
    while (!atomic_compare_exchange_weak(&newest_note, &note->older, note))
        ;
}

bool forward_is_constant(const char *text, const void *variable) {
    const struct module_note *note = note_of(variable);
    return note && covers(note->constant, text) && !atomic_load(&note_is_missing);
}
