/* Stands for the probe of weft 1.0, which has one entry and knows no sites. It prints what it is told. */
#define WEFT_PROBE_SIDE_
#include "../released/v1.0.0/weft.h"

#include <stdio.h>

static uint64_t notify(struct weft_stream *stream, int type, uint64_t id, const char *name, const char *file, int line,
                       const struct weft_attr *attrs) {
    static uint64_t spans;
    if (type == WEFT_END_)
        printf("%s end of %d", stream->identity_, (int)id);
    else
        printf("%s %d %s %s:%d", stream->identity_, type, name, file, line);
    for (; attrs->type_; attrs++)
        printf(" %s", attrs->key_ ? attrs->key_ : "(no key)");
    puts("");
    return type == WEFT_BEGIN_ ? ++spans : id;
}

weft_notify_fn_ *weft_attach_1(void) { return notify; }
