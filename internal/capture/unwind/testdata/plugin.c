// FRAME is the size of the frame, so that two builds have the same addresses and different rules.
#include <stdlib.h>

long entry(long (*callback)(long)) {
    volatile char frame[FRAME];
    frame[0] = 1;
    return callback(frame[0]) + frame[0];
}

__attribute__((constructor)) static void constructor(void) {
    if (getenv("CONSTRUCTOR")) __asm__ volatile("int3; nop; int3");
}
