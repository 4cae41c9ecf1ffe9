/* scheduled SCENE [NUMBER]: threads that use the machine in known ways. Each prints, as a line of JSON, what the kernel tells it of itself. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MS 1000000LL
enum { PAGES = 20000, BRIEF_ONES = 40, SLEEPERS = 400, VOLLEYS = 50000 };

static int number, first_cpu, last_cpu;

static void must(int holds, const char *what) {
    if (!holds) {
        perror(what);
        exit(1);
    }
}

static long long read_clock(clockid_t clock) {
    struct timespec t;
    clock_gettime(clock, &t);
    return t.tv_sec * 1000 * MS + t.tv_nsec;
}

static long long cpu_time(void) { return read_clock(CLOCK_THREAD_CPUTIME_ID); }

static void compute(long long time) {
    for (long long end = cpu_time() + time; cpu_time() < end;)
        for (volatile int i = 0; i < 50000; i++) {}
}

static void rest(long long time) { usleep(time / 1000); }

static void bind_to(int cpu) {
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(cpu, &set);
    must(sched_setaffinity(0, sizeof set, &set) == 0, "sched_setaffinity");
}

static void find_cpus(void) {
    cpu_set_t set;
    must(sched_getaffinity(0, sizeof set, &set) == 0, "sched_getaffinity");
    for (int cpu = CPU_SETSIZE - 1; cpu >= 0; cpu--)
        first_cpu = CPU_ISSET(cpu, &set) ? cpu : first_cpu;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        last_cpu = CPU_ISSET(cpu, &set) ? cpu : last_cpu;
}

static void tell(const char *role) {
    long long queued;
    FILE *file = fopen("/proc/thread-self/schedstat", "r");
    must(file && fscanf(file, "%*d %lld", &queued) == 1, "schedstat");
    fclose(file);
    struct rusage u;
    getrusage(RUSAGE_THREAD, &u);
    dprintf(1, "{\"role\":\"%s\",\"tid\":%ld,\"cpu\":%d,\"running\":%lld,\"queued\":%lld,\"system\":%lld,\"faults\":%ld,\"switches\":%ld}\n",
            role, syscall(SYS_gettid), sched_getcpu(), cpu_time(), queued, u.ru_stime.tv_sec * 1000 * MS + u.ru_stime.tv_usec * 1000,
            u.ru_minflt, u.ru_nvcsw + u.ru_nivcsw);
}

/* The kernel forgets a thread as it exits, so this gives the recorder time to ask. */
static void *tell_and_linger(const char *role) {
    tell(role);
    rest(1500 * MS);
    return NULL;
}

static void *rival(void *role) {
    bind_to(first_cpu);
    compute(200 * MS);
    return tell_and_linger(role);
}

static void *napper(void *role) {
    for (int i = 0; i < 20; i++) {
        compute(MS);
        rest(20 * MS);
    }
    return tell_and_linger(role);
}

static void *reader(void *role) {
    static char buffer[1 << 20];
    int zeros = open("/dev/zero", O_RDONLY);
    while (cpu_time() < 200 * MS)
        must(read(zeros, buffer, sizeof buffer) > 0, "read");
    return tell_and_linger(role);
}

static void *toucher(void *role) {
    size_t page = sysconf(_SC_PAGESIZE);
    volatile char *memory = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int i = 0; i < PAGES; i++) {
        *memory = 1;
        madvise((void *)memory, page, MADV_DONTNEED);
    }
    return tell_and_linger(role);
}

static void *mover(void *role) {
    bind_to(first_cpu);
    compute(30 * MS);
    rest(1000 * MS);
    bind_to(last_cpu);
    prctl(PR_SET_NAME, "moved) \x1b[2J\n");
    compute(30 * MS);
    return tell_and_linger(role);
}

static pthread_t start(void *(*work)(void *), const char *role) {
    pthread_t thread;
    must(pthread_create(&thread, NULL, work, (void *)role) == 0, "pthread_create");
    return thread;
}

static void mixed(void) {
    pthread_t threads[] = {start(rival, "rival"),   start(rival, "rival"),     start(napper, "napper"),
                           start(reader, "reader"), start(toucher, "toucher"), start(mover, "mover")};
    for (size_t i = 0; i < sizeof threads / sizeof *threads; i++)
        pthread_join(threads[i], NULL);
}

static void naps(void) { pthread_join(start(napper, "napper"), NULL); }

static void *brief_one(void *role) {
    compute(MS / 2);
    tell(role);
    return NULL;
}

static void brief(void) {
    for (int i = 0; i < BRIEF_ONES; i++) {
        pthread_join(start(brief_one, "thread"), NULL);
        if (fork() == 0) {
            brief_one("process");
            _exit(0);
        }
        wait(NULL);
    }
}

static int there[2], back[2];

static void *player(void *role) {
    int serves = strcmp(role, "server") == 0;
    char ball = 0;
    bind_to(first_cpu);
    for (int i = 0; i < VOLLEYS; i++) {
        must(serves ? write(there[1], &ball, 1) == 1 : read(there[0], &ball, 1) == 1, "pipe");
        must(serves ? read(back[0], &ball, 1) == 1 : write(back[1], &ball, 1) == 1, "pipe");
    }
    return tell_and_linger(role);
}

static void flood(void) {
    must(pipe(there) == 0 && pipe(back) == 0, "pipe");
    pthread_t other = start(player, "returner");
    player("server");
    pthread_join(other, NULL);
}

static void *sleeper(void *role) {
    pause();
    return role;
}

static void sleepers(void) {
    for (int i = 0; i < SLEEPERS; i++)
        start(sleeper, "sleeper");
    compute(number * MS);
}

static void idle(void) { rest(number * MS); }

static void busy(void) {
    compute(number * MS);
    tell_and_linger("busy");
}

/* It exits as soon as it has done. */
static void hasty(void) {
    compute(number * MS);
    size_t size = PAGES / 10 * sysconf(_SC_PAGESIZE);
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, size, MADV_NOHUGEPAGE);
    memset(memory, 1, size);
    tell("hasty");
}

int main(int argc, char **argv) {
    const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"mixed", mixed},       {"naps", naps}, {"brief", brief}, {"flood", flood},
                  {"sleepers", sleepers}, {"idle", idle}, {"busy", busy},   {"hasty", hasty}};
    find_cpus();
    number = argc > 2 ? atoi(argv[2]) : 0;
    for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(argv[1], scenes[i].name) == 0) {
            scenes[i].play();
            return 0;
        }
    }
    return 2;
}
