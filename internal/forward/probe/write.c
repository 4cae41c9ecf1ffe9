/* Turns notifications and their attributes into records. */
#include "forward.h"

#include <stdlib.h>
#include <string.h>

/* Returns the ID of text, or 0 for none. If text cannot be defined it clears *whole. */
static uint32_t define(const char *text, size_t length, bool *whole) {
    uint32_t id = text ? weft_string(text, length) : 0;
    *whole &= id || !text;
    return id;
}

static uint32_t define_text(const char *text, bool *whole) { return define(text, text ? strlen(text) : 0, whole); }

static void write_if(bool whole, uint64_t header, size_t count, const uint64_t *args) {
    if (whole)
        weft_write(header, count, args);
    else
        weft_lose();
}

static void write_attr(const char *key, enum xpti_object_type type, size_t refs, uint64_t value) {
    uint32_t id = weft_string(key, strlen(key));
    write_if(id && (value || !refs), weft_header(FORWARD_ATTR + type, 1, refs, id), 1, &value);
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
    if (size != 8 && size != 4 && (object.type == XPTI_FLOATING || (size != 2 && size != 1)))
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

void forward_write(const struct forward_notice *n) {
    enum { REFS = 4, ALWAYS = 7 };
    bool whole = true;
    uint32_t stream = define(n->stream, n->stream_length, &whole), name = define(n->name, n->name_length, &whole);
    /* Sites are return addresses, so the byte before one is looked up. */
    if (!n->name && n->code && !(name = weft_site((const char *)n->code + 1)))
        whole = false;
    uint64_t args[] = {
        name, define_text(n->file, &whole), define_text(n->type_vendor, &whole), define_text(n->kind_vendor, &whole),
        n->type | (uint64_t)n->kind << 16 | (uint64_t)n->activity << 32, n->line | (uint64_t)n->column << 32,
        n->instance, n->event, n->visit, n->parent, n->source, n->target,
    };
    size_t count = sizeof args / sizeof *args;
    while (count > ALWAYS && args[count - 1] == 0)
        count--;
    write_if(whole, weft_header(FORWARD_NOTIFICATION, count, REFS, stream), count, args);
}

static bool lists(const char *list, const char *name) {
    for (size_t length; list && *list; list += length + (list[length] == ','))
        if ((length = strcspn(list, ",")) == strlen(name) && memcmp(list, name, length) == 0)
            return true;
    return false;
}

bool forward_wanted(const char *stream) {
    const char *only = getenv("WEFT_ONLY");
    return (!only || !*only || lists(only, stream)) && !lists(getenv("WEFT_EXCLUDE"), stream);
}
