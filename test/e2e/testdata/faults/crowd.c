/* crowd HOW COUNT [paced]: raises events from many threads or processes, in the way
 * that the function HOW says. With a third argument it first waits for its input to end. */
#include "common.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>

static long count;
static char *self;
static pthread_barrier_t everyone;

static void reap(void) {
    int status;
    CHECK(wait(&status) > 0 && WIFEXITED(status) && WEXITSTATUS(status) == WELL);
}

static void become(const char *how, long times) {
    char number[24];
    sprintf(number, "%ld", times);
    CHECK(execl(self, self, how, number, (char *)NULL) == 0);
}

static void *one_span(void *unused) {
    spans("work", 1);
    return unused;
}

static void *among_everyone(void *unused) {
    pthread_barrier_wait(&everyone);
    spans("work", 200);
    pthread_barrier_wait(&everyone);
    return unused;
}

static void at_once(void) {
    pthread_barrier_init(&everyone, NULL, (unsigned)count);
    together(count, among_everyone);
}

static void in_turn(void) {
    for (long i = 0; i < count; i += 4)
        together(4, one_span);
    CHECK(find_rings(NULL, 0) <= 1 + 4);
}

/* Every other one is a new program. */
static void processes(void) {
    for (long i = 0; i < count + 4; i++) {
        if (i >= 4)
            reap();
        if (i < count && fork() == 0) {
            if (i % 2)
                become("silently", 1);
            spans("work", 1);
            _exit(WELL);
        }
    }
}

static void silently(void) {
    spans("work", count);
    exit(WELL);
}

/* All are alive at once. */
static void siblings(void) {
    int arrived[2], released[2];
    char byte = 0;
    CHECK(pipe(arrived) == 0 && pipe(released) == 0);
    for (long i = 0; i < count; i++)
        if (fork() == 0) {
            spans("work", 1);
            close(released[1]);
            _exit(write(arrived[1], &byte, 1) == 1 && read(released[0], &byte, 1) == 0 ? WELL : 1);
        }
    for (long i = 0; i < count; i++)
        CHECK(read(arrived[0], &byte, 1) == 1);
    close(released[1]);
    for (long i = 0; i < count; i++)
        reap();
}

static atomic_bool stop;
static atomic_long raised;

/* New names keep it in the probe's lock. */
static void *invent_names(void *unused) {
    for (char name[32]; !stop;) {
        long number = raised++;
        sprintf(name, "name %ld", number);
        WEFT_MARK(app, name);
        if (number % 64 == 0)
            usleep(1000);
    }
    return unused;
}

static void forks(void) {
    pthread_t busy[] = {start(invent_names), start(invent_names)};
    for (long i = 0; i < count; i++) {
        spans("parent", 1);
        if (fork() == 0) {
            spans("work", 5);
            _exit(WELL);
        }
        reap();
    }
    stop = 1;
    join(busy[0]), join(busy[1]);
    printf("%ld\n", raised);
}

static void *exec_next(void *unused) {
    spans("work", 10);
    if (count > 1)
        become("execs", count - 1);
    return unused;
}

/* A thread that is not the first executes the next, inside a span. */
static void execs(void) {
    WEFT_SCOPE(app, "program");
    join(start(exec_next));
}

#if !__GLIBC_PREREQ(2, 34)
static void closefrom(int first) {
    for (int fd = first; fd < getdtablesize(); fd++)
        close(fd);
}
#endif

/* The child closes every descriptor, and goes on long after its parent has gone. */
static void detaches(void) {
    pid_t parent = getpid();
    spans("parent", 1);
    if (fork() != 0)
        return;
    setsid();
    spans("work", count);
    closefrom(0);
    while (getppid() == parent)
        usleep(1000);
    usleep(1500 * 1000);
    join(start(one_span));
    spans("work", count);
    if (dup(0) >= 0 || dup(1) >= 0 || dup(2) >= 0 || dup(3) >= 0)
        spans("a descriptor is open", 1);
    _exit(0);
}

static void mark(void) {
    errno = EDOM;
    WEFT_MARK(app, "mark");
    CHECK(errno == EDOM);
    raised++;
}

static void *marks(void *unused) {
    for (long i = 0; i < count; i++)
        mark();
    return unused;
}

static void floods(void) {
    together(4, marks);
    printf("%ld\n", raised);
}

static void on_alarm(int signal) {
    int error = errno;
    mark();
    errno = error;
    (void)signal;
}

static void handlers(void) {
    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    together(2, marks);
    marks(NULL);
    signal(SIGALRM, SIG_IGN);
    printf("%ld\n", raised);
}

/* Takes all the address space that its limit leaves, before its first event. */
static void starves(void) {
    say("starving");
    for (size_t size = 1 << 30; size >= 4096; size /= 2)
        while (mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED)
            ;
    marks(NULL);
}

/* Leaves itself a mebibyte to spare, and needs most of that after its events. */
static void scrapes_by(void) {
    long pages;
    FILE *sizes = fopen("/proc/self/statm", "r");
    CHECK(fscanf(sizes, "%ld", &pages) == 1);
    rlim_t limit = (rlim_t)(pages * getpagesize() + (1 << 20));
    CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit}) == 0);
    spans("work", count);
    CHECK(mmap(NULL, 800 << 10, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
}

static atomic_int requests;

static void on_request(int signal) { requests += signal > 0; }

/* Cleans up when it is asked to end, and prints how often it was asked. */
static void obliges(void) {
    signal(SIGINT, on_request), signal(SIGTERM, on_request);
    spans("work", count);
    for (say("ready"); !requests;)
        usleep(1000);
    for (int i = 0; i < 60; i++) {
        WEFT_SCOPE(app, "clean up");
        usleep(10 * 1000);
    }
    printf("%d\n", requests);
}

int main(int argc, char **argv) {
#define WAY(name) {#name, name}
    static const struct {
        const char *name;
        void (*run)(void);
    } ways[] = {
        WAY(at_once),  WAY(in_turn), WAY(processes), WAY(silently), WAY(siblings),   WAY(forks),   WAY(execs),
        WAY(detaches), WAY(floods),  WAY(handlers),  WAY(starves),  WAY(scrapes_by), WAY(obliges),
    };
    self = argv[0], count = atol(argv[2]);
    if (argc > 3) {
        spans("early", 1);
        pause_for_test();
    }
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++)
        if (strcmp(argv[1], ways[i].name) == 0)
            ways[i].run();
    say("done");
    return WELL;
}
