/* Finds the executable or library that holds an address, and reports it while it
 * is still there: by the time anyone reads the trace it may be gone.
 *
 * dladdr is avoided. It takes the lock that dlopen holds while constructors run,
 * so a parallel region in a constructor would deadlock its workers. So is malloc,
 * and with it fopen: the event may come from a signal handler that interrupted it. */
#include "compat.h"
#include "internal.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

enum { SMALLEST_PAGE = 4096 };

static struct weft_module *modules; /* guarded by the lock */

void weft_forget_modules(void) { modules = NULL; }

struct search {
    uintptr_t code;
    bool past_loader;
    struct weft_module found;
};

static void read_build_id(const struct dl_phdr_info *info, const ElfW(Phdr) * notes, struct weft_module *module) {
    const char *start = (const char *)(info->dlpi_addr + notes->p_vaddr);
    size_t padding = notes->p_align == 8 ? 7 : 3;
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= notes->p_memsz;) {
        const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)(start + at);
        size_t content = (at + sizeof *note + note->n_namesz + padding) & ~padding;
        at = (content + note->n_descsz + padding) & ~padding;
        if (at <= notes->p_memsz && note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 &&
            memcmp(note + 1, "GNU", 4) == 0 && note->n_descsz <= sizeof module->mark) {
            module->has_build_id = true;
            module->mark_length = note->n_descsz;
            memcpy(module->mark, start + content, note->n_descsz);
            module->mark_at = notes->p_vaddr + at <= SMALLEST_PAGE ? start + content : NULL;
        }
    }
}

static int visit(struct dl_phdr_info *info, size_t size, void *data) {
    (void)size;
    struct search *search = data;
    const ElfW(Phdr) *first = info->dlpi_phdr, *end = first + info->dlpi_phnum, *segment;
    /* The loader lists itself among the objects of start-up, before any dlopen. */
    search->past_loader |= info->dlpi_addr == getauxval(AT_BASE) && info->dlpi_name[0];
    for (segment = first; segment < end; segment++)
        if (segment->p_type == PT_LOAD && search->code - info->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            break;
    if (segment == end)
        return 0;
    search->found.name = info->dlpi_name;
    search->found.bias = info->dlpi_addr;
    search->found.permanent = !search->past_loader;
    for (segment = first; segment < end; segment++)
        if (segment->p_type == PT_NOTE)
            read_build_id(info, segment, &search->found);
    for (segment = first; segment < end && !search->found.has_build_id; segment++)
        if (segment->p_type == PT_LOAD && segment->p_offset == 0 && segment->p_vaddr == 0 && segment->p_flags & PF_R) {
            search->found.mark_at = (const void *)info->dlpi_addr;
            memcpy(search->found.mark, search->found.mark_at, search->found.mark_length = sizeof(ElfW(Ehdr)));
        }
    return 1;
}

struct lines {
    int fd;
    ssize_t at, end;
    char buffer[SMALLEST_PAGE];
};

/* Leaves out the newline, and what does not fit. */
static bool read_line(struct lines *file, char *line, size_t size) {
    for (size_t length = 0;;) {
        if (file->at == file->end) {
            file->at = 0;
            if ((file->end = TEMP_FAILURE_RETRY(read(file->fd, file->buffer, sizeof file->buffer))) <= 0)
                return false;
        }
        line[length] = file->buffer[file->at++];
        if (line[length] == '\n') {
            line[length] = '\0';
            return true;
        }
        length += length + 1 < size;
    }
}

/* The loader has no name for the program, and a relative one may have gone stale. */
static void path_from_maps(uintptr_t code, char path[static PATH_MAX]) {
    static char line[PATH_MAX + 128];
    static struct lines maps;
    maps.at = maps.end = 0;
    if ((maps.fd = open("/proc/self/maps", O_RDONLY | O_CLOEXEC)) < 0)
        return;
    while (read_line(&maps, line, sizeof line)) {
        char *dash;
        uintptr_t start = strtoul(line, &dash, 16), end = *dash ? strtoul(dash + 1, NULL, 16) : 0;
        const char *name = strchr(line, '/');
        if (name && start <= code && code < end) {
            snprintf(path, PATH_MAX, "%.*s", PATH_MAX - 1, name);
            /* That name is escaped. The link, where it can be read, is exact. */
            snprintf(line, sizeof line, "/proc/self/map_files/%" PRIxPTR "-%" PRIxPTR, start, end);
            ssize_t length = readlink(line, path, PATH_MAX - 1);
            if (length > 0)
                path[length] = '\0';
            break;
        }
    }
    close(maps.fd);
}

static struct weft_module *define_module(const struct search *search) {
    static char blob[PATH_MAX + sizeof search->found.mark];
    const struct weft_module *found = &search->found;
    snprintf(blob, PATH_MAX, "%s", found->name[0] ? found->name : program_invocation_name);
    if (found->name[0] != '/')
        path_from_maps(search->code, blob);
    size_t path_size = strlen(blob) + 1, id_length = found->has_build_id ? found->mark_length : 0;
    memcpy(blob + path_size, found->mark, id_length);

    uint32_t id = weft_define(WEFT_KIND_MODULE, 1, (uint64_t[]){0}, blob, path_size + id_length);
    struct weft_module *module = id ? weft_allocate(sizeof *module + strlen(found->name) + 1) : NULL;
    if (!module)
        return NULL;
    /* An open file outlives its name, and needs no common mount namespace. */
    int fd = open(blob, O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        weft_send(WEFT_MODULE, id, fd, "");
        close(fd);
    }
    *module = *found;
    module->id = id;
    module->name = strcpy((char *)(module + 1), found->name);
    module->next = modules;
    return modules = module;
}

bool weft_find_module(const void *code, const struct weft_module **module) {
    /* Started as "ld.so program", the loader's address is not known. */
    struct search search = {.code = (uintptr_t)code, .past_loader = getauxval(AT_BASE) == 0};
    *module = NULL;
    if (!dl_iterate_phdr(visit, &search))
        return true;
    const struct weft_module *found = &search.found;
    for (const struct weft_module *known = modules; known; known = known->next)
        if (known->bias == found->bias && strcmp(known->name, found->name) == 0 &&
            memcmp(known->mark, found->mark, sizeof found->mark) == 0)
            return (*module = known);
    return (*module = define_module(&search));
}

uint32_t weft_caller(const void *code) {
    enum { AS_CALLER = 1 };
    const struct weft_module *module;
    uint32_t id = 0;
    struct weft_shield shield = weft_raise_shield();
    if (weft_lock()) {
        if (weft_find_module(code, &module)) {
            uint64_t args[] = {0, module ? module->id : 0, (uintptr_t)code - (module ? module->bias : 0), AS_CALLER};
            id = weft_define(WEFT_KIND_ADDRESS, 4, args, NULL, 0);
        }
        weft_unlock();
    }
    weft_lower_shield(shield);
    return id;
}

bool weft_module_holds(const struct weft_module *module, const void *code) {
    struct found_object now;
    if (!find_object || find_object(code, &now) != 0)
        return false;
    if (now.map->l_addr != module->bias || strcmp(now.map->l_name, module->name) != 0)
        return false;
    /* A library can be rebuilt and loaded again under its name. Whatever is there
     * now, its first page can be read. */
    return !module->mark_at ||
           ((uintptr_t)now.start == module->bias && memcmp(module->mark_at, module->mark, module->mark_length) == 0);
}
