/* Turns attributes into records, and reads the filters. */
#include "forward.h"

#include <stdlib.h>
#include <string.h>

static void write_attr(const char *key, enum xpti_object_type type, size_t refs, uint64_t value) {
    uint32_t id = weft_string(key, strlen(key));
    if (id && (value || !refs))
        weft_write(weft_header(FORWARD_ATTR + type, 1, refs, id), 1, &value);
    else
        weft_lose();
}

void forward_number(const char *key, enum xpti_object_type type, uint64_t bits) { write_attr(key, type, 0, bits); }

void forward_text(const char *key, const char *text, size_t length) {
    uint32_t id = length <= WEFT_MAX_BYTES ? weft_string(key, strlen(key)) : 0;
    if (id)
        weft_write_bytes(weft_header(FORWARD_ATTR + XPTI_STRING, 0, 0, id), text, length);
    else
        write_attr(key, XPTI_STRING, 1, weft_string(text, length));
}

/* Widens a number to 64 bits, or returns false if it has a size that no number has. */
static bool widen(struct xpti_object object, uint64_t *bits) {
    size_t size = object.size;
    bool is_small_integer = object.type != XPTI_FLOATING && (size == 1 || size == 2);
    if (size != 8 && size != 4 && !is_small_integer)
        return false;
    union {
        uint64_t bits;
        float narrow;
        double wide;
    } number = {0};
    memcpy(&number, object.data, size);
    if (object.type == XPTI_FLOATING && size == 4)
        number.wide = number.narrow;
    else if (object.type == XPTI_SIGNED)
        number.bits = (uint64_t)((int64_t)(number.bits << (64 - 8 * size)) >> (64 - 8 * size));
    *bits = number.bits;
    return true;
}

void forward_object(const char *key, struct xpti_object object) {
    uint64_t bits;
    if (object.type >= XPTI_SIGNED && object.type <= XPTI_BOOLEAN && widen(object, &bits))
        forward_number(key, object.type, bits);
    else
        write_attr(key, object.type == XPTI_STRING ? XPTI_STRING : XPTI_BINARY, 1, weft_string(object.data, object.size));
}

static bool lists(const char *list, const char *name) {
    while (list && *list) {
        size_t length = strcspn(list, ",");
        if (length == strlen(name) && memcmp(list, name, length) == 0)
            return true;
        list += length;
        if (*list == ',')
            list++;
    }
    return false;
}

/* Copies, since a stream may first be used after the program has changed its environment, or while it does. */
static char *only, *excluded;

/* Returns NULL for a variable that is unset or empty. */
static char *copy_variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? strdup(value) : NULL;
}

__attribute__((constructor)) static void read_filters(void) {
    only = copy_variable("WEFT_ONLY");
    excluded = copy_variable("WEFT_EXCLUDE");
}

bool forward_wanted(const char *stream) { return (!only || lists(only, stream)) && !lists(excluded, stream); }
