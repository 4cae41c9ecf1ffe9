/* One function takes all the time, so only stacks tell the three callers apart. They take turns, so
   that a spell in which a profiler falls behind costs each its share. */
#include "spin.h"

FUNCTION void most(void) { spin(30); }
FUNCTION void some(void) { spin(15); }
FUNCTION void least(void) { spin(5); }

FUNCTION int main(void) {
    for (int i = 0; i < 40; i++) {
        most();
        some();
        least();
    }
    return 0;
}
