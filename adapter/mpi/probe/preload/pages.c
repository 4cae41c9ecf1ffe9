/* Writing to what the loader has made read-only. Pages only ever gain a right, and then get back
 * those that they had, so other threads may go on reading and running them. */
#include "preload.h"

#include <sys/auxv.h>
#include <sys/mman.h>

uintptr_t page_start(uintptr_t address) { return address & ~(getauxval(AT_PAGESZ) - 1); }

static uintptr_t page_end(uintptr_t address) { return page_start(address + getauxval(AT_PAGESZ) - 1); }

/* The loader protects the whole pages of this segment once it has relocated the object. */
static struct unlocked relocated_pages(const struct object *object) {
    for (const ElfW(Phdr) *segment = object->segments; segment < object->segments_end; segment++) {
        uintptr_t start = object->bias + segment->p_vaddr;
        if (segment->p_type == PT_GNU_RELRO)
            return (struct unlocked){page_start(start), page_start(start + segment->p_memsz), PROT_READ};
    }
    return (struct unlocked){0};
}

static bool pages_hold(struct unlocked pages, const void *word) { return pages.start <= (uintptr_t)word && (uintptr_t)word < pages.end; }

bool unlock_word(struct unlocked *pages, const struct object *object, const void *word) {
    if (pages_hold(*pages, word))
        return true;
    const ElfW(Phdr) *segment = segment_at(object, word);
    struct unlocked wanted = relocated_pages(object);
    if (!pages_hold(wanted, word)) {
        if (segment->p_flags & PF_W)
            return true;
        uintptr_t start = object->bias + segment->p_vaddr;
        int protection = PROT_READ | (segment->p_flags & PF_X ? PROT_EXEC : 0);
        wanted = (struct unlocked){page_start(start), page_end(start + segment->p_memsz), protection};
    }
    lock_pages(pages);
    if (mprotect((void *)wanted.start, wanted.end - wanted.start, wanted.protection | PROT_WRITE) != 0)
        return false;
    *pages = wanted;
    return true;
}

void lock_pages(struct unlocked *pages) {
    if (pages->end > pages->start)
        mprotect((void *)pages->start, pages->end - pages->start, pages->protection);
    *pages = (struct unlocked){0};
}
