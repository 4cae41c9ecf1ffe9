/* sites CASE [LIBRARY...]: uses the same macros again and again, in ways that what a site has kept must not outlast. */
#include "../faults/common.h"

#include <dlfcn.h>
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>

WEFT_STREAM(other, "other", "2");

#define TIMES(count) for (int turn = 0; turn < (count); turn++)

static __attribute__((noinline)) void literal_first(const char *name) { WEFT_SCOPE(app, name); }
static __attribute__((noinline)) void buffer_first(const char *name) { WEFT_SCOPE(app, name); }
static __attribute__((noinline)) void on(struct weft_stream *stream) { WEFT_SCOPE(*stream, "on"); }

#define TEN(text) text text text text text text text text text text

static void names(void) {
    static char in_data[] = "a";
    char on_stack[] = "x";
    TIMES(2) {
        literal_first("first");
        literal_first("second");
        literal_first(in_data);
        buffer_first(in_data);
        in_data[0]++;
        WEFT_MARK(app, on_stack);
        on_stack[0]++;
        on(&app);
        on(&other);
        WEFT_MARK(app, __func__, weft_int("turn", turn));
        WEFT_MARK(app, TEN(TEN(TEN("ab"))));
    }
    literal_first(NULL);
    buffer_first(NULL);
}

enum { THREADS = 4, SPANS_OF_THREAD = 70000 }; /* more than a batch of IDs */
static pthread_barrier_t ready;

static void *race_for_site(void *unused) {
    pthread_barrier_wait(&ready);
    spans("raced", SPANS_OF_THREAD);
    return unused;
}

static struct weft_span handed[3];

static void *end_handed(void *unused) {
    TIMES(3)
        WEFT_END(handed[turn]);
    return unused;
}

static void threads(void) {
    CHECK(pthread_barrier_init(&ready, NULL, THREADS) == 0);
    together(THREADS, race_for_site);
    TIMES(3)
        handed[turn] = WEFT_BEGIN(app, "handed");
    join(start(end_handed));
}

/* A child gives its first IDs to other texts than its parent did. */
static void forks(int generations) {
    TIMES(2)
        literal_first("inherited");
    if (generations == 0)
        return;
    pid_t child = fork();
    if (child == 0) {
        if (generations == 2)
            WEFT_MARK(other, "child");
        else
            WEFT_MARK(other, "grandchild", weft_int("key", 1));
        forks(generations - 1);
        _exit(0);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    literal_first("inherited");
}

static volatile sig_atomic_t handled;

static void on_alarm(int number) {
    (void)number;
    WEFT_MARK(app, "handler");
    handled++;
}

/* Prints how many spans and how many marks it raised. */
static void signals(void) {
    CHECK(signal(SIGALRM, on_alarm) != SIG_ERR);
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL) == 0);
    long count = 0;
    for (; handled < 200 && count < 1000000; count++)
        literal_first("interrupted");
    CHECK(signal(SIGALRM, SIG_IGN) != SIG_ERR);
    printf("%ld %d\n", count, handled);
}

/* Each library is unloaded before the next, which then tends to take its place. */
static void libraries(char **paths) {
    for (; *paths; paths++) {
        void *library = dlopen(*paths, RTLD_NOW);
        CHECK(library);
        struct weft_span (*swap)(struct weft_span) = (struct weft_span(*)(struct weft_span))dlsym(library, "swap");
        TIMES(2) {
            struct weft_span theirs = swap(WEFT_BEGIN(app, "host"));
            WEFT_END(theirs);
        }
        CHECK(dlclose(library) == 0 && !dlopen(*paths, RTLD_NOW | RTLD_NOLOAD));
    }
}

int main(int argc, char **argv) {
    CHECK(argc > 1);
    if (strcmp(argv[1], "names") == 0)
        names();
    else if (strcmp(argv[1], "threads") == 0)
        threads();
    else if (strcmp(argv[1], "forks") == 0)
        forks(2);
    else if (strcmp(argv[1], "signals") == 0)
        signals();
    else
        libraries(argv + 2);
    return 0;
}
