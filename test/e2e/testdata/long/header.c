/* header STEPS: runs an early scope, STEPS steps of a millisecond and a late scope, all inside another. */
#include <stdlib.h>
#include <unistd.h>
#include <weft.h>

WEFT_STREAM(app, "app", "1");

int main(int argc, char **argv) {
    WEFT_SCOPE(app, "whole");
    { WEFT_SCOPE(app, "early"); }
    for (int i = 0; i < atoi(argv[argc - 1]); i++) {
        WEFT_SCOPE(app, "step", weft_int("number", i), weft_text("phase", "solve"));
        usleep(1000);
    }
    WEFT_SCOPE(app, "late");
    return 0;
}
