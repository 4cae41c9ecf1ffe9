/* The detail level of each stream, which tells a runtime how much metadata to add. As under
 * Intel's dispatcher, it is normal until the stream is announced. It is then the highest that any
 * subscriber asks for, or none if there is no subscriber. weft's own probe asks for verbose on the
 * stream sycl, for normal on the others that it records, and for none on the rest. */
#include "dispatcher.h"

/* Each is stored as its difference from the normal level, which a stream has until it is announced. */
static _Atomic xpti_detail detail_offsets[UINT8_MAX + 1];

void set_detail(const char *stream, xpti_detail level) {
    uint8_t id = xptiRegisterStream(stream);
    if (id != UINT8_MAX)
        RELEASE(&detail_offsets[id], level - XPTI_DETAIL_NORMAL);
}

void forget_details(void) {
    for (int id = 0; id <= UINT8_MAX; id++)
        RELEASE(&detail_offsets[id], 0);
}

EXPORT xpti_detail xptiGetEffectiveStreamDetailLevel(uint8_t id) { return ACQUIRE(&detail_offsets[id]) + XPTI_DETAIL_NORMAL; }
