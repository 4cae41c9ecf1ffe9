/* dies HOW: runs 100 regions, and ends inside one more. */
#include <omp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static atomic_int arrived;

static void die(const char *how) {
    if (strcmp(how, "exit") == 0)
        exit(7);
    if (strcmp(how, "abort") == 0)
        abort();
#ifdef __clang__
    if (strcmp(how, "fatal") == 0) {
#pragma omp error at(execution) severity(fatal) message("as asked")
    }
#endif
    if (strcmp(how, "segv") == 0)
        *(volatile int *)(volatile long){8} = 0;
    if (strcmp(how, "wait") == 0)
        dprintf(STDOUT_FILENO, "ready\n");
    else
        kill(getpid(), strcmp(how, "kill") == 0 ? SIGKILL : SIGTERM);
}

int main(int argc, char **argv) {
    for (int i = 0; i < 100; i++) {
#pragma omp parallel num_threads(2) // whole
        arrived = 0;
    }
#pragma omp parallel num_threads(2) // fatal
    {
        for (arrived++; arrived < 2;)
            usleep(100);
        if (omp_get_thread_num() == 1)
            die(argv[argc - 1]);
        for (;;)
            pause();
    }
}
