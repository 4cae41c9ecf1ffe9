/* host LIBRARY...: loads each library, calls its run, unloads it and deletes it.
 * Built with OpenMP, it first runs a region of its own. */
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv) {
#ifdef _OPENMP
#pragma omp parallel num_threads(2)
    usleep(1);
#endif
    for (int i = 1; i < argc; i++) {
        void *library = dlopen(argv[i], RTLD_NOW);
        if (!library) {
            fprintf(stderr, "%s\n", dlerror());
            return 1;
        }
        printf("%d\n", ((int (*)(void))dlsym(library, "run"))());
#ifdef _OPENMP /* otherwise the runtime would go too, under its own threads */
        dlclose(library);
#endif
        unlink(argv[i]);
    }
    return 0;
}
