#include "objects.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

enum { HIDDEN_VERSION = 0x8000 };

void complain(const char *problem, const char *detail) {
    const char *words[] = {program_invocation_name, ": ", problem, detail, "\n"};
    struct iovec parts[sizeof words / sizeof *words];
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        parts[i] = (struct iovec){(void *)words[i], strlen(words[i])};
    (void)!writev(STDERR_FILENO, parts, sizeof words / sizeof *words);
}

void fail(const char *problem, const char *detail) {
    enum { LOADER_FAILED = 127 };
    complain(problem, detail);
    _exit(LOADER_FAILED);
}

void *allocate_pages(size_t size) {
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        fail("weft has no memory left to look at the libraries with", "");
    return pages;
}

static ElfW(Xword) value_of(const struct object *object, ElfW(Sxword) tag) {
    for (const ElfW(Dyn) *entry = object->dynamic; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The loader adds the bias to some entries and not to others. */
static const void *address_of(const struct object *object, ElfW(Sxword) tag) {
    uintptr_t address = value_of(object, tag);
    bool is_absolute = object->start <= address && address < object->end;
    return (const void *)(address == 0 || is_absolute ? address : address + object->bias);
}

static const char *string_at(const struct object *object, size_t offset) {
    return (const char *)address_of(object, DT_STRTAB) + offset;
}

static const char *file_name(const char *path) { return strrchr(path, '/') ? strrchr(path, '/') + 1 : path; }

struct listing {
    struct object *objects; /* NULL while they are only counted */
    size_t count;
    void (*use)(struct objects, void *);
    void *context;
};

static struct object describe(const struct dl_phdr_info *info) {
    struct object object = {.path = info->dlpi_name, .bias = info->dlpi_addr, .start = UINTPTR_MAX};
    object.segments = info->dlpi_phdr;
    object.segments_end = info->dlpi_phdr + info->dlpi_phnum;
    for (const ElfW(Phdr) *segment = object.segments; segment < object.segments_end; segment++) {
        uintptr_t start = object.bias + segment->p_vaddr;
        if (segment->p_type == PT_DYNAMIC)
            object.dynamic = (const void *)start;
        if (segment->p_type == PT_LOAD && start < object.start)
            object.start = start;
        if (segment->p_type == PT_LOAD && start + segment->p_memsz > object.end)
            object.end = start + segment->p_memsz;
    }
    object.file = file_name(object.path);
    object.soname = value_of(&object, DT_SONAME) ? string_at(&object, value_of(&object, DT_SONAME)) : NULL;
    return object;
}

static int list_object(struct dl_phdr_info *info, size_t size, void *data) {
    (void)size;
    struct listing *listing = data;
    if (listing->objects)
        listing->objects[listing->count] = describe(info);
    listing->count++;
    return 0;
}

/* The loader holds the lock on its list while it calls this, and lets the same thread take it again. */
static int list_under_lock(struct dl_phdr_info *info, size_t size, void *data) {
    (void)info, (void)size;
    struct listing *listing = data;
    dl_iterate_phdr(list_object, listing);
    size_t bytes = listing->count * sizeof *listing->objects;
    listing->objects = allocate_pages(bytes);
    listing->count = 0;
    dl_iterate_phdr(list_object, listing);
    listing->use((struct objects){listing->objects, listing->objects + listing->count}, listing->context);
    munmap(listing->objects, bytes);
    return 1;
}

void with_objects(void (*use)(struct objects, void *), void *context) {
    dl_iterate_phdr(list_under_lock, &(struct listing){.use = use, .context = context});
}

struct latest {
    size_t left, wanted;
    void (*visit)(const struct object *, void *);
    void *context;
};

static int visit_if_late(struct dl_phdr_info *info, size_t size, void *data) {
    (void)size;
    struct latest *latest = data;
    if (latest->left <= latest->wanted) {
        struct object object = describe(info);
        latest->visit(&object, latest->context);
    }
    latest->left--;
    return 0;
}

static int visit_under_lock(struct dl_phdr_info *info, size_t size, void *data) {
    (void)info, (void)size;
    struct listing all = {0};
    dl_iterate_phdr(list_object, &all);
    ((struct latest *)data)->left = all.count;
    dl_iterate_phdr(visit_if_late, data);
    return 1;
}

void visit_latest_objects(size_t count, void (*visit)(const struct object *, void *), void *context) {
    dl_iterate_phdr(visit_under_lock, &(struct latest){.wanted = count, .visit = visit, .context = context});
}

static int read_loaded(struct dl_phdr_info *info, size_t size, void *count) {
    (void)size;
    *(unsigned long long *)count = info->dlpi_adds;
    return 1;
}

unsigned long long count_loaded(void) {
    unsigned long long count = 0;
    dl_iterate_phdr(read_loaded, &count);
    return count;
}

static int read_unloaded(struct dl_phdr_info *info, size_t size, void *count) {
    (void)size;
    *(unsigned long long *)count = info->dlpi_subs;
    return 1;
}

unsigned long long count_unloaded(void) {
    unsigned long long count = 0;
    dl_iterate_phdr(read_unloaded, &count);
    return count;
}

const ElfW(Phdr) *segment_at(const struct object *object, const void *address) {
    if ((uintptr_t)address < object->start || (uintptr_t)address >= object->end)
        return NULL;
    for (const ElfW(Phdr) *segment = object->segments; segment < object->segments_end; segment++)
        if (segment->p_type == PT_LOAD && (uintptr_t)address - object->bias - segment->p_vaddr < segment->p_memsz)
            return segment;
    return NULL;
}

const struct object *object_at(struct objects objects, const void *address) {
    for (const struct object *object = objects.first; object < objects.end; object++)
        if (segment_at(object, address))
            return object;
    return NULL;
}

static bool has_version(const struct object *object, size_t symbol, const char *version) {
    const ElfW(Half) *versions = address_of(object, DT_VERSYM);
    if (!versions || versions[symbol] <= VER_NDX_GLOBAL)
        return true;
    if (!version)
        return !(versions[symbol] & HIDDEN_VERSION);
    const char *at = address_of(object, DT_VERDEF);
    for (size_t left = value_of(object, DT_VERDEFNUM); left > 0; left--) {
        const ElfW(Verdef) *definition = (const void *)at;
        const ElfW(Verdaux) *names = (const void *)(at + definition->vd_aux);
        if (definition->vd_ndx == (versions[symbol] & ~HIDDEN_VERSION))
            return strcmp(string_at(object, names->vda_name), version) == 0;
        at += definition->vd_next;
    }
    return false;
}

static void *match(const struct object *object, size_t index, const char *name, const char *version) {
    const ElfW(Sym) *symbol = (const ElfW(Sym) *)address_of(object, DT_SYMTAB) + index;
    if (symbol->st_shndx == SHN_UNDEF || strcmp(string_at(object, symbol->st_name), name) != 0)
        return NULL;
    return has_version(object, index, version) ? (void *)(object->bias + symbol->st_value) : NULL;
}

struct gnu_hash_table {
    uint32_t buckets, first_symbol, filter_words, filter_shift;
    ElfW(Addr) filter[]; /* and then the buckets, and a hash for each symbol; an odd one ends its bucket */
};

static void *find_by_gnu_hash(const struct object *object, const struct gnu_hash_table *table, const char *name,
                              const char *version) {
    uint32_t hash = 5381;
    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (unsigned char)*letter;
    const uint32_t *buckets = (const void *)(table->filter + table->filter_words);
    const uint32_t *hashes = buckets + table->buckets;
    for (uint32_t index = table->buckets ? buckets[hash % table->buckets] : 0; index != 0; index++) {
        uint32_t listed = hashes[index - table->first_symbol];
        void *found = (listed | 1) == (hash | 1) ? match(object, index, name, version) : NULL;
        if (found || listed & 1)
            return found;
    }
    return NULL;
}

/* The older table: the numbers of buckets and of symbols, the buckets, and each symbol's successor. */
static void *find_by_elf_hash(const struct object *object, const uint32_t *table, const char *name, const char *version) {
    uint32_t hash = 0;
    for (const char *letter = name; *letter; letter++) {
        hash = (hash << 4) + (unsigned char)*letter;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    const uint32_t *buckets = table + 2, *successors = buckets + table[0];
    void *found = NULL;
    for (uint32_t index = table[0] ? buckets[hash % table[0]] : 0; index != 0 && !found; index = successors[index])
        found = match(object, index, name, version);
    return found;
}

void *object_symbol(const struct object *object, const char *name, const char *version) {
    const struct gnu_hash_table *gnu = address_of(object, DT_GNU_HASH);
    if (gnu)
        return find_by_gnu_hash(object, gnu, name, version);
    const uint32_t *older = address_of(object, DT_HASH);
    return older ? find_by_elf_hash(object, older, name, version) : NULL;
}

/* Only the hash table says how many symbols there are. In GNU's, the last bucket in use holds the last of them. */
static size_t count_symbols(const struct object *object) {
    const struct gnu_hash_table *gnu = address_of(object, DT_GNU_HASH);
    const uint32_t *older = address_of(object, DT_HASH);
    if (!gnu)
        return older ? older[1] : 0;
    const uint32_t *buckets = (const void *)(gnu->filter + gnu->filter_words);
    const uint32_t *hashes = buckets + gnu->buckets;
    uint32_t last = 0;
    for (uint32_t i = 0; i < gnu->buckets; i++)
        if (buckets[i] > last)
            last = buckets[i];
    if (last == 0)
        return 0;
    while (!(hashes[last - gnu->first_symbol] & 1))
        last++;
    return last + 1;
}

void object_exports(const struct object *object, void (*visit)(const ElfW(Sym) *, const char *, void *), void *context) {
    const ElfW(Sym) *symbols = address_of(object, DT_SYMTAB);
    const char *strings = string_at(object, 0);
    for (size_t i = 0, count = count_symbols(object); i < count; i++)
        if (symbols[i].st_shndx != SHN_UNDEF)
            visit(&symbols[i], strings + symbols[i].st_name, context);
}

static void visit_relocations(const struct object *object, const ElfW(Rela) * table, size_t first, size_t bytes,
                              void (*visit)(struct import, void *), void *context) {
    const ElfW(Sym) *symbols = address_of(object, DT_SYMTAB);
    const char *strings = string_at(object, 0);
    for (size_t i = first; table && i < bytes / sizeof *table; i++) {
        struct import import = {.symbol = ELF64_R_SYM(table[i].r_info)};
        if (import.symbol == STN_UNDEF)
            continue;
        import.is_own = symbols[import.symbol].st_shndx != SHN_UNDEF;
        import.name = strings + symbols[import.symbol].st_name;
        import.slot = (const void *)(object->bias + table[i].r_offset);
        memcpy(&import.target, import.slot, sizeof import.target);
        visit(import, context);
    }
}

/* A loaded object does not say how many symbols it has, but every import has a relocation. */
void object_imports(const struct object *object, void (*visit)(struct import, void *), void *context) {
    size_t without_symbols = value_of(object, DT_RELACOUNT);
    visit_relocations(object, address_of(object, DT_JMPREL), 0, value_of(object, DT_PLTRELSZ), visit, context);
    visit_relocations(object, address_of(object, DT_RELA), without_symbols, value_of(object, DT_RELASZ), visit, context);
}

/* Only then does the loader put its resolver in the object's table. */
bool object_binds_lazily(const struct object *object) {
    enum { RESOLVER = 2 };
    const uintptr_t *table = address_of(object, DT_PLTGOT);
    return value_of(object, DT_JMPREL) && table && table[RESOLVER];
}

const char *import_version(const struct object *object, struct import import) {
    const ElfW(Half) *versions = address_of(object, DT_VERSYM);
    const char *at_file = address_of(object, DT_VERNEED);
    for (size_t files = versions ? value_of(object, DT_VERNEEDNUM) : 0; files > 0; files--) {
        const ElfW(Verneed) *file = (const void *)at_file;
        const char *at_version = at_file + file->vn_aux;
        for (size_t left = file->vn_cnt; left > 0; left--) {
            const ElfW(Vernaux) *version = (const void *)at_version;
            if (version->vna_other == (versions[import.symbol] & ~HIDDEN_VERSION))
                return string_at(object, version->vna_name);
            at_version += version->vna_next;
        }
        at_file += file->vn_next;
    }
    return NULL;
}

static bool answers_to(const struct object *object, const char *name) {
    return strcmp(object->path, name) == 0 || strcmp(object->file, name) == 0 || (object->soname && strcmp(object->soname, name) == 0);
}

const struct object *object_needed(struct objects objects, const struct object *object, size_t index) {
    for (const ElfW(Dyn) *entry = object->dynamic; entry && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag != DT_NEEDED || index-- > 0)
            continue;
        const char *name = string_at(object, entry->d_un.d_val);
        for (const struct object *library = objects.first; library < objects.end; library++)
            if (answers_to(library, name))
                return library;
        return object;
    }
    return NULL;
}
