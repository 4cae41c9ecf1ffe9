/* Takes steps: n, l, g or d opens a library at once, lazily, globally or deeply bound; c closes the last; r opens and
 * closes one a hundred times; m calls a library's main; and b calls MPI_Barrier as the last library sees it. */
#include <dlfcn.h>
#include <stdio.h>

static const int flags[128] = {['n'] = RTLD_NOW, ['l'] = RTLD_LAZY, ['g'] = RTLD_NOW | RTLD_GLOBAL, ['d'] = RTLD_NOW | RTLD_DEEPBIND};

int main(int argc, char **argv) {
    void *library = NULL;
    for (int i = 1; i < argc; i++) {
        char step = argv[i][0];
        const char *path = argv[i] + 1;
        for (int round = 0; step == 'r' && round < 100; round++)
            dlclose(dlopen(path, RTLD_NOW));
        if (flags[(int)step])
            library = dlopen(path, flags[(int)step]);
        if (!library && step != 'r')
            return puts(dlerror()), 1;
        if (step == 'c')
            dlclose(library);
        if (step == 'm')
            ((int (*)(int, char **))dlsym(library, "main"))(1, argv);
        if (step == 'b')
            printf("%d\n", ((int (*)(long))dlsym(library, "MPI_Barrier"))(5));
    }
}
