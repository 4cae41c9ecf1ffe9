#include "swap.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static bool has_prefix(const char *text, const char *prefix) { return strncmp(text, prefix, strlen(prefix)) == 0; }

/* Python wheels rename their copies, as in libgomp-a34b3233.so.1. */
static bool is_library(const char *name, const char *stem) {
    return has_prefix(name, stem) && (name[strlen(stem)] == '.' || name[strlen(stem)] == '-');
}

enum runtime runtime_named(const char *path) {
    const char *name = basename(path);
    if (is_library(name, "libgomp") && !has_prefix(name, "libgomp-plugin"))
        return GCC_RUNTIME;
    return is_library(name, "libomp") || is_library(name, "libiomp5") ? LLVM_RUNTIME : NO_RUNTIME;
}

static ElfW(Xword) value_of(const struct link_map *object, ElfW(Sxword) tag) {
    for (const ElfW(Dyn) *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The loader adds the load address to some entries and not to others. */
static const void *address_of(const struct link_map *object, ElfW(Sxword) tag) {
    ElfW(Addr) address = value_of(object, tag);
    return (const void *)(address && address < object->l_addr ? address + object->l_addr : address);
}

static const char *string_at(const struct link_map *object, size_t offset) {
    return (const char *)address_of(object, DT_STRTAB) + offset;
}

enum runtime object_is(const struct link_map *object) {
    size_t soname = value_of(object, DT_SONAME);
    return soname ? runtime_named(string_at(object, soname)) : NO_RUNTIME;
}

bool object_needs(const struct link_map *object, enum runtime runtime) {
    for (const ElfW(Dyn) *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_NEEDED && runtime_named(string_at(object, entry->d_un.d_val)) == runtime)
            return true;
    return false;
}

bool object_is_sanitized(const struct link_map *object) {
    static const char export[] = "__sanitizer_report_error_summary";
    /* A sanitizer is a library named after it, or part of the program. */
    if (object->l_name[0] && !strstr(basename(object->l_name), "san"))
        return false;
    return value_of(object, DT_STRTAB) && memmem(string_at(object, 0), value_of(object, DT_STRSZ), export, sizeof export);
}

size_t object_static_tls(const struct link_map *object) {
    int fd = value_of(object, DT_FLAGS) & DF_STATIC_TLS ? open(object->l_name, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return 0;
    size_t bytes = 0;
    ElfW(Ehdr) file;
    ElfW(Phdr) segment;
    if (pread(fd, &file, sizeof file, 0) == sizeof file)
        for (size_t i = 0; i < file.e_phnum; i++)
            if (pread(fd, &segment, sizeof segment, (off_t)(file.e_phoff + i * sizeof segment)) == sizeof segment &&
                segment.p_type == PT_TLS)
                bytes = segment.p_memsz + segment.p_align;
    close(fd);
    return bytes;
}

/* Returns the name of a version that the object wants from GCC's runtime. */
static const char *gcc_version(const struct link_map *object, ElfW(Half) index) {
    const char *need = address_of(object, DT_VERNEED);
    for (size_t files = value_of(object, DT_VERNEEDNUM); files > 0; files--) {
        const ElfW(Verneed) *file = (const void *)need;
        const char *aux = need + file->vn_aux;
        size_t count = runtime_named(string_at(object, file->vn_file)) == GCC_RUNTIME ? file->vn_cnt : 0;
        for (; count > 0; count--) {
            const ElfW(Vernaux) *version = (const void *)aux;
            if (version->vna_other == index)
                return string_at(object, version->vna_name);
            aux += version->vna_next;
        }
        need += file->vn_next;
    }
    return NULL;
}

static bool is_unsafe(const struct link_map *object, const char *name, ElfW(Half) version_index, const char *safe) {
    char line[256];
    if (version_index > VER_NDX_GLOBAL) {
        const char *version = gcc_version(object, version_index);
        if (!version)
            return false;
        snprintf(line, sizeof line, "\n%s@%s\n", name, version);
    } else {
        /* A library that was compiled with -fopenmp but not linked with it. */
        if (!has_prefix(name, "GOMP_") && !has_prefix(name, "GOACC_") && !has_prefix(name, "omp_fulfill_event") &&
            !has_prefix(name, "omp_target_"))
            return false;
        snprintf(line, sizeof line, "\n%s@", name);
    }
    return !strstr(safe, line);
}

/* A mapped object does not say how many symbols it has, but every import that
 * can be called has a relocation. */
static const char *search_relocations(const struct link_map *object, const ElfW(Rela) * table, size_t bytes,
                                      const char *safe) {
    const ElfW(Sym) *symbols = address_of(object, DT_SYMTAB);
    const ElfW(Half) *versions = address_of(object, DT_VERSYM);
    const char *strings = string_at(object, 0);
    for (size_t i = 0; table && i < bytes / sizeof *table; i++) {
        size_t index = ELF64_R_SYM(table[i].r_info);
        if (index && symbols[index].st_shndx == SHN_UNDEF &&
            is_unsafe(object, strings + symbols[index].st_name, versions ? versions[index] & 0x7fff : 0, safe))
            return strings + symbols[index].st_name;
    }
    return NULL;
}

const char *object_unsafe_import(const struct link_map *object, const char *safe) {
    const char *name = search_relocations(object, address_of(object, DT_JMPREL), value_of(object, DT_PLTRELSZ), safe);
    return name ? name : search_relocations(object, address_of(object, DT_RELA), value_of(object, DT_RELASZ), safe);
}
