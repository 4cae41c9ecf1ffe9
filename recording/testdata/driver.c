/* Calls the probe runtime directly, for what no OpenMP runtime can be made to do.
 * Its events are barriers, so that the OMPT decoder counts them. */
#include "internal.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

enum { SYNC_BEGIN = 0x107, SYNC_END };

static _Atomic long raised;

static void barrier(int signal) {
    weft_emit(SYNC_BEGIN, NULL, WEFT_ARGS(3));
    weft_emit(SYNC_END, NULL, WEFT_ARGS(3));
    raised += 2;
    (void)signal;
}

static int from_handlers(void) {
    signal(SIGALRM, barrier);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    for (int i = 0; i < 500000; i++) {
        errno = EDOM;
        barrier(0);
        if (errno != EDOM)
            return 1;
    }
    signal(SIGALRM, SIG_IGN);
    return 0;
}

/* Equal text must get one ID wherever it lies, and other text another. */
static int strings(void) {
    enum { COUNT = 50000 };
    static uint32_t ids[COUNT];
    static char text[300 << 10];
    weft_enter();
    for (int round = 0; round < 2; round++)
        for (int i = 0; i < COUNT; i++) {
            uint32_t id = weft_string(text + round, (size_t)sprintf(text + round, "kernel number %d", i));
            if (round ? id != ids[i] : (ids[i] = id) != (uint32_t)i + 1)
                return 1;
        }
    return weft_string(text, sizeof text) != COUNT + 1 || weft_string("", 0) != COUNT + 2;
}

static int scribble(void) {
    struct weft_ring *ring = weft_self.ring;
    while (ring->shared->tail != ring->head)
        usleep(1000);
    memset(ring->shared->words + ring->head, 0xff, 64);
    ring->shared->head = ring->head += 8;
    while (ring->shared->tail != ring->head)
        usleep(1000);
    barrier(0);
    return 0;
}

static volatile bool in_handler;

void *malloc(size_t size) {
    extern void *__libc_malloc(size_t);
    if (in_handler)
        abort();
    return __libc_malloc(size);
}

/* Its first event with an address, as if from a handler that has interrupted malloc. */
static int first_site(void) {
    in_handler = true;
    weft_emit(SYNC_BEGIN, first_site, WEFT_ARGS(3));
    weft_emit(SYNC_END, first_site, WEFT_ARGS(3));
    in_handler = false;
    raised += 2;
    return 0;
}

static void *keep_lock(void *unused) { return weft_enter() && weft_lock() ? unused : &raised; }

/* As if a handler had jumped out of the runtime. What needs the lock is then lost. */
static int abandon(void) {
    pthread_t thread;
    void *failed;
    if (pthread_create(&thread, NULL, keep_lock, NULL) != 0 || pthread_join(thread, &failed) != 0 || failed)
        return 1;
    first_site();
    barrier(0);
    return 0;
}

int main(int argc, char **argv) {
    if (argc != 2 || !weft_start())
        return 2;
    barrier(0);
    int status = strcmp(argv[1], "handlers") == 0  ? from_handlers()
                 : strcmp(argv[1], "strings") == 0 ? strings()
                 : strcmp(argv[1], "site") == 0    ? first_site()
                 : strcmp(argv[1], "abandon") == 0 ? abandon()
                                                   : scribble();
    printf("%ld", raised);
    return status;
}
