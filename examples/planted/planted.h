/* What the planted programs share. Each is run as
 *
 *   PROGRAM PROBLEM [fixed]
 *
 * and prints what the problem cost: nanoseconds of wall time, or bytes. Work is
 * played by sleeping, so that it takes as long on any machine. */
#include <stdio.h>
#include <string.h>
#include <time.h>

static const long ms = 1000 * 1000;

static void work(long ns) {
    struct timespec length = {ns / (1000 * ms), ns % (1000 * ms)};
    nanosleep(&length, NULL);
}

static long now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * 1000 * ms + t.tv_nsec;
}

/* What a process returns if it is not the one to print. */
enum { NO_COST = -1 };

struct problem {
    const char *name;
    long (*run)(int fixed);
};

/* The list ends with a null name. Returns the exit status. */
static int plant(const struct problem *problems, int argc, char **argv) {
    for (const struct problem *p = problems; argc > 1 && p->name; p++)
        if (strcmp(p->name, argv[1]) == 0) {
            long cost = p->run(argc > 2);
            if (cost != NO_COST)
                printf("%ld\n", cost);
            return 0;
        }
    fprintf(stderr, "usage: %s PROBLEM [fixed], where PROBLEM is one of:", argv[0]);
    for (const struct problem *p = problems; p->name; p++)
        fprintf(stderr, " %s", p->name);
    fprintf(stderr, "\n");
    return 2;
}
