/* Plays the scene that its first argument names. Work is measured in CPU time, so a busy machine changes no count. */
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

BURNER(in_main)
BURNER(in_thread)
BURNER(in_child)
BURNER(after_exec)

enum { STEP_MS = 100, PAGES = 1024, ROUNDS = 40 };

static void *thread(void *unused) {
    in_thread(2 * STEP_MS);
    return unused;
}

static void *run_in(const char *path, int ms) {
    void *library = dlopen(path, RTLD_NOW);
    ((void (*)(int))dlsym(library, "run"))(ms);
    return library;
}

/* Until this, the process has no runtime and no probe. */
static void region(int ms) { run_in(REGION_LIBRARY, ms); }

static void exec_self(void) {
    execl("/proc/self/exe", "second", "second", (char *)NULL);
    abort();
}

static void *exec_from_thread(void *unused) {
    exec_self();
    return unused;
}

/* No runtime knows of any of these. */
static int family(void) {
    pid_t child = fork();
    if (child == 0) {
        in_child(STEP_MS);
        exec_self();
    }
    pthread_t other;
    pthread_create(&other, NULL, thread, NULL);
    in_main(3 * STEP_MS);
    pthread_join(other, NULL);
    return waitpid(child, NULL, 0) != child;
}

/* Each process is sampled for long before its probe says anything. */
static int probed(void) {
    in_main(3 * STEP_MS);
    pid_t child = fork();
    if (child == 0) {
        in_child(3 * STEP_MS);
        region(STEP_MS);
        exec_self();
    }
    region(STEP_MS);
    return waitpid(child, NULL, 0) != child;
}

static int plugins(char **paths) {
    for (; *paths; paths++) dlclose(run_in(*paths, STEP_MS));
    return 0;
}

static __attribute__((noinline)) void touch_pages(void) {
    size_t page = sysconf(_SC_PAGESIZE);
    for (int round = 0; round < ROUNDS; round++) {
        volatile char *memory = mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        madvise((void *)memory, PAGES * page, MADV_NOHUGEPAGE);
        for (int i = 0; i < PAGES; i++) memory[i * page] = 1;
        munmap((void *)memory, PAGES * page);
    }
}

static void ready(void) {
    puts("ready");
    fflush(stdout);
}

/* Works only once its input has ended. */
static int on_cue(void) {
    ready();
    getchar();
    in_main(3 * STEP_MS);
    puts("done");
    return 0;
}

static volatile sig_atomic_t signals;

static void count_signal(int number) { signals += number != 0; }

/* Prints all that a sampler could change. */
static int undisturbed(void) {
    struct sigaction action = {.sa_handler = count_signal};
    for (int number = 1; number < NSIG; number++) sigaction(number, &action, NULL);
    int interrupted = 0, poller = epoll_create1(0);
    for (int i = 0; i < STEP_MS; i++) {
        in_main(1);
        struct epoll_event event;
        interrupted += epoll_wait(poller, &event, 1, 1) < 0 && errno == EINTR;
    }
    sigset_t blocked;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    printf("%d signals, %d interruptions, none blocked: %d, descriptors", signals, interrupted, sigisemptyset(&blocked));
    DIR *folder = opendir("/proc/self/fd");
    for (struct dirent *entry; (entry = readdir(folder));) printf(" %s", entry->d_name);
    return 7;
}

int main(int argc, char **argv) {
    const char *scene = argv[1];
    int ms = argc > 2 ? atoi(argv[2]) : 0;
    if (!strcmp(scene, "family")) return family();
    if (!strcmp(scene, "probed")) return probed();
    if (!strcmp(scene, "plugins")) return plugins(argv + 2);
    if (!strcmp(scene, "cue")) return on_cue();
    if (!strcmp(scene, "undisturbed")) return undisturbed();
    if (!strcmp(scene, "second")) after_exec(STEP_MS);
    if (!strcmp(scene, "faults")) touch_pages();
    if (!strcmp(scene, "user")) printf("%d\n", geteuid());
    if (!strcmp(scene, "thread-exec")) {
        in_main(STEP_MS);
        pthread_t other;
        pthread_create(&other, NULL, exec_from_thread, NULL);
        pause();
    }
    if (!strcmp(scene, "long")) {
        in_child(STEP_MS);
        in_main(ms);
    }
    if (!strcmp(scene, "serial-end")) {
        region(STEP_MS);
        in_child(STEP_MS);
        in_main(ms);
    }
    if (!strcmp(scene, "brief")) region(0);
    return 0;
}
