/* Wide strings, and the memory for them and for names. */
#include "tool.h"

#include <errno.h>
#include <stdlib.h>
#include <wchar.h>

void *nvtx_allocate(size_t size) {
    int error = errno;
    void *memory = calloc(1, size);
    errno = error;
    return memory;
}

void nvtx_free(void *memory) {
    int error = errno;
    free(memory);
    errno = error;
}

enum { MOST_UTF8_BYTES = 4, REPLACEMENT_CHARACTER = 0xfffd };

static bool is_character(uint32_t code) {
    bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    return code <= 0x10ffff && !is_surrogate;
}

/* Returns the end of what it wrote. */
static char *put_utf8(char *to, uint32_t code) {
    static const unsigned char first_bytes[MOST_UTF8_BYTES] = {0x00, 0xc0, 0xe0, 0xf0};
    int following = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *to++ = (char)(first_bytes[following] | code >> 6 * following);
    for (int i = following - 1; i >= 0; i--)
        *to++ = (char)(0x80 | (code >> 6 * i & 0x3f));
    return to;
}

/* wcstombs would go by the program's locale, which is usually "C". */
char *nvtx_utf8(const wchar_t *text) {
    char *utf8 = text ? nvtx_allocate(wcslen(text) * MOST_UTF8_BYTES + 1) : NULL;
    if (!utf8)
        return NULL;
    for (char *to = utf8; *text; text++)
        to = put_utf8(to, is_character((uint32_t)*text) ? (uint32_t)*text : REPLACEMENT_CHARACTER);
    return utf8;
}
