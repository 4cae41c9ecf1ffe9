// A library whose stream and span are called NAME. Its macro is in a template, where a static variable would keep it loaded.
#include <weft.h>

WEFT_STREAM(own, NAME, "1");

template <class Span> Span begin() { return WEFT_BEGIN(own, NAME); }

extern "C" weft_span swap(weft_span hosts) {
    WEFT_END(hosts);
    return begin<weft_span>();
}
