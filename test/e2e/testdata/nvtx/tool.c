/* A user's own tool, to be loaded or linked in. */
#include <stdio.h>

int InitializeInjectionNvtx2(void *get_export_table) {
    (void)get_export_table;
    puts("the user's tool");
    return 1;
}

int (*InitializeInjectionNvtx2_fnptr)(void *) = InitializeInjectionNvtx2;
