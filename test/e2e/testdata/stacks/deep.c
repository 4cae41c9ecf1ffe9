/* Spends time near the root, and then as much under as many frames as its argument says. */
#include <stdlib.h>

#include "spin.h"

FUNCTION void descend(int depth) {
    char frame[FRAME];
    USE(frame);
    if (depth > 1) descend(depth - 1);
    else spin(400);
    USE(depth);
}

FUNCTION int main(int argc, char **argv) {
    spin(400);
    descend(atoi(argv[argc - 1]));
    return 0;
}
