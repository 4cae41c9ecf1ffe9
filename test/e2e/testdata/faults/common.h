/* What the programs of the tests of faults share. Each ends with status 3 if all went well. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <weft.h>

enum { WELL = 3 };

WEFT_STREAM(app, "app", "1");

#define CHECK(condition) ((condition) ? (void)0 : (perror(#condition), _exit(1)))

static inline void spans(const char *name, long count) {
    for (long i = 0; i < count; i++) {
        WEFT_SCOPE(app, name);
    }
}

static inline pthread_t start(void *(*body)(void *)) {
    pthread_attr_t small;
    pthread_t thread;
    CHECK(pthread_attr_init(&small) == 0 && pthread_attr_setstacksize(&small, 256 << 10) == 0);
    CHECK(pthread_create(&thread, &small, body, NULL) == 0);
    pthread_attr_destroy(&small);
    return thread;
}

static inline void join(pthread_t thread) { CHECK(pthread_join(thread, NULL) == 0); }

static inline void together(long count, void *(*body)(void *)) {
    pthread_t threads[count];
    for (long i = 0; i < count; i++)
        threads[i] = start(body);
    for (long i = 0; i < count; i++)
        join(threads[i]);
}

static inline void say(const char *line) { CHECK(puts(line) >= 0 && fflush(stdout) == 0); }

/* Prints "ready", and waits for the input to end. */
static inline void pause_for_test(void) {
    say("ready");
    getchar();
}

struct mapping {
    char *start;
    size_t size;
};

/* Returns how many of weft's rings are mapped, and stores the first few. */
static inline int find_rings(struct mapping *found, int room) {
    FILE *maps = fopen("/proc/self/maps", "r");
    int count = 0;
    for (char line[4096], *from, *to; fgets(line, sizeof line, maps);)
        if (strstr(line, "weft-ring") && sscanf(line, "%p-%p", (void **)&from, (void **)&to) == 2 && count++ < room)
            found[count - 1] = (struct mapping){from, (size_t)(to - from)};
    fclose(maps);
    return count;
}
