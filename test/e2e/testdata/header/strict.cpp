// Silences the casts in the header alone, and has a name of its own that the header must not shadow.
extern int site;

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wold-style-cast"
#include <weft.h>
#pragma GCC diagnostic pop

WEFT_STREAM(app, "app", "1");

void traced(long rows) {
    WEFT_SCOPE(app, "scope", weft_int("rows", rows));
    WEFT_MARK(app, "mark");
#ifdef WEFT_COUNT
    WEFT_COUNT(app, "rows", rows);
#endif
}
