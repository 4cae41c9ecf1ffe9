/* reloads THREADS LIBRARY...: moves each library to one path, loads it, runs it on so many
 * threads and unloads it. It prints whether each lay where the one before did. */
#include "common.h"

#include <dlfcn.h>

int main(int argc, char **argv) {
#pragma omp parallel num_threads(1)
    usleep(0);
    void *tool = dlopen(getenv("KOKKOS_TOOLS_LIBS"), RTLD_NOW), *dispatcher = dlopen(getenv("XPTI_FRAMEWORK_DISPATCHER"), RTLD_NOW);
    CHECK(tool && dispatcher);
    ((void (*)(int, uint64_t, uint32_t, void *))dlsym(tool, "kokkosp_init_library"))(0, 20240906, 0, NULL);
    ((int (*)(const char *, uint32_t, uint32_t, const char *))dlsym(dispatcher, "xptiInitialize"))("runtime", 1, 0, "1");
    void *before = NULL;
    for (int i = 2; i < argc; i++) {
        CHECK(rename(argv[i], "library.so") == 0);
        void *library = dlopen("./library.so", RTLD_NOW), *run = library ? dlsym(library, "run") : NULL;
        CHECK(run);
        if (atol(argv[1]) == 1)
            ((void *(*)(void *))run)(NULL);
        else
            together(atol(argv[1]), (void *(*)(void *))run);
        if (before)
            say(run == before ? "same" : "moved");
        before = run;
        CHECK(dlclose(library) == 0);
    }
    return WELL;
}
