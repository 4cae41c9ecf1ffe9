/* Two builds have the same addresses, but another NAME and another size of FRAME. */
#include "spin.h"

FUNCTION static void NAME(void (*work)(long), long ms) {
    char frame[FRAME];
    USE(frame);
    work(ms);
}

FUNCTION void entry(void (*work)(long), long ms) { NAME(work, ms); }
