/* opener STEP...: loads builds of library.c and then calls them. A step is a letter and a file:
 *
 *   n, l, g   load it: bound now, lazily, or now and for all to see
 *   t         load it, print what its team gives, and unload it
 *
 * Then it prints what the team of each loaded one gives, and has each call the next: from
 * a critical section if NEST is set, or from a loop if EACH is. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

static void *load(const char *step) {
    void *library = dlopen(step + 1, step[0] == 'l' ? RTLD_LAZY : step[0] == 'g' ? RTLD_NOW | RTLD_GLOBAL : RTLD_NOW);
    if (!library) {
        puts(dlerror());
        exit(1);
    }
    return library;
}

static void print_team(void *library) {
    int (*team)(void) = (int (*)(void))dlsym(library, "team");
    if (team)
        printf("%d", team());
}

int main(int argc, char **argv) {
    void *libraries[argc];
    int count = 0;
    for (int i = 1; i < argc; i++) {
        libraries[count++] = load(argv[i]);
        if (argv[i][0] == 't') {
            print_team(libraries[--count]);
            dlclose(libraries[count]);
        }
    }
    for (int i = 0; i < count; i++)
        print_team(libraries[i]);
    for (int round = 0; round < 2 && getenv("NEST"); round++)
        for (int i = 0; i < count; i++) {
            void (*exclusive)(void (*)(void)) = (void (*)(void (*)(void)))dlsym(libraries[i], "exclusive");
            exclusive((void (*)(void))dlsym(libraries[(i + 1) % count], "leaf"));
        }
    if (getenv("EACH"))
        ((void (*)(void (*)(void)))dlsym(libraries[0], "each"))((void (*)(void))dlsym(libraries[1], "leaf"));
    return puts("") < 0;
}
