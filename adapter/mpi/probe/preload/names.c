/* Which function of MPI a symbol stands for, in C or in any spelling of any binding for Fortran. */
#include "preload.h"

enum { LONGEST_NAME = 48, NAME_SLOTS = 2048 };
_Static_assert(2 * MPI_ENTRY_COUNT <= NAME_SLOTS, "the index must stay sparse");

/* Arrays, since pointers would have to be relocated in every process. */
#define ENTRY_NAME(name, ...) #name,
static const char entry_names[MPI_ENTRY_COUNT][LONGEST_NAME] = {MPI_ENTRIES(ENTRY_NAME)};

/* tolower follows the program's locale. */
static char lower(char letter) { return 'A' <= letter && letter <= 'Z' ? (char)(letter - 'A' + 'a') : letter; }

static bool is_same_but_for_case(const char *a, const char *b, size_t length) {
    for (size_t i = 0; i < length; i++)
        if (lower(a[i]) != lower(b[i]))
            return false;
    return true;
}

struct text {
    const char *start;
    size_t length;
};

/* Returns the slot that holds 1 + the entry of a name, or would. */
static uint16_t *slot_of(struct text name) {
    static uint16_t slots[NAME_SLOTS];
    size_t hash = 0;
    for (size_t i = 0; i < name.length; i++)
        hash = hash * 31 + (unsigned char)lower(name.start[i]);
    for (;; hash++) {
        uint16_t *slot = &slots[hash % NAME_SLOTS];
        if (*slot == 0)
            return slot;
        const char *known = entry_names[*slot - 1];
        if (is_same_but_for_case(known, name.start, name.length) && known[name.length] == '\0')
            return slot;
    }
}

static enum mpi_entry entry_spelled(struct text name) {
    static bool is_indexed;
    for (size_t i = 0; !is_indexed && i < MPI_ENTRY_COUNT; i++)
        *slot_of((struct text){entry_names[i], strlen(entry_names[i])}) = (uint16_t)(i + 1);
    is_indexed = true;
    unsigned held = *slot_of(name);
    return held ? held - 1 : MPI_ENTRY_COUNT;
}

static struct text without_suffix(struct text text, const char *suffix) {
    size_t length = strlen(suffix);
    if (text.length > length && is_same_but_for_case(text.start + text.length - length, suffix, length))
        text.length -= length;
    return text;
}

/* Returns what follows the prefix, or NULL. MPICH's mpi_f08 has the third in place of the second. */
static const char *after_prefix(const char *symbol) {
    static const char prefixes[][8] = {"mpi_", "pmpi_", "pmpir_"};
    if (lower(symbol[0]) != 'm' && lower(symbol[0]) != 'p')
        return NULL;
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (is_same_but_for_case(symbol, prefixes[i], strlen(prefixes[i])))
            return symbol + strlen(prefixes[i]);
    return NULL;
}

struct name parse_name(const char *symbol) {
    static const char suffixes[][8] = {"_", "_", "_large", "_c", "_f08ts", "_f08", "_fts", "_f", "_cptr", "_c"}; /* from the end */
    const char *rest = after_prefix(symbol);
    if (!rest)
        return (struct name){.entry = MPI_ENTRY_COUNT};
    struct text whole = {rest, strlen(rest)}, stem = whole;
    for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; i++)
        stem = without_suffix(stem, suffixes[i]);
    enum mpi_entry exact = entry_spelled(whole), plain = entry_spelled(stem);
    bool has_c_prefix = has_prefix(symbol, "MPI_") || has_prefix(symbol, "PMPI_");
    if (has_c_prefix && exact != MPI_ENTRY_COUNT && strcmp(entry_names[exact], rest) == 0)
        return (struct name){exact, plain == MPI_ENTRY_COUNT ? exact : plain, true};
    return (struct name){plain, plain, false};
}

/* A program may have a function of its own called mpi_reduce, whose arguments a hook would not preserve. */
bool is_spelled_for_fortran(const struct object *object, const char *symbol) {
    size_t length = strlen(symbol);
    bool is_upper_case = !strpbrk(symbol, "abcdefghijklmnopqrstuvwxyz");
    if (is_upper_case || symbol[length - 1] == '_' || strstr(symbol, "_f08"))
        return true;
    char twin[2 * LONGEST_NAME]; /* no name with a prefix and every suffix is as long */
    memcpy(twin, symbol, length);
    memcpy(twin + length, "_", sizeof "_");
    return object_symbol(object, twin, NULL) != NULL;
}
