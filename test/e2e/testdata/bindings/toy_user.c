/* Calls toy.h in every way. It is a program, or with CONSTRUCTOR a library that does so as it is loaded. */
#include "toy.h"

#include <setjmp.h>
#include <sys/mman.h>
#include <ucontext.h>

#ifndef WITH_COROUTINES
#define WITH_COROUTINES 0
#endif

#define SITE __attribute__((noinline)) void

static int (*volatile by_pointer)(long comm) = MPI_Barrier;
static volatile int sink;
static jmp_buf escape;

SITE in_c(void) {
    printf("%d\n", MPI_Rget_accumulate(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13));
    printf("%d\n", by_pointer(4) + PMPI_Barrier(3));
    printf("%d\n", MPI_Pcontrol(7, "%s %.1f %d %d %d %d %d %d %d %d\n", "phase", 2.5, 1, 2, 3, 4, 5, 6, 7, 8));
}

SITE in_fortran(void) {
    int error;
    mpi_rget_accumulate_(13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, &error);
    mpi_barrier_f08_(&(long){0});
    mpi_barrier_f08_(NULL);
    printf("%d %.1f\n", error, mpi_reduce(4, 1.5));
}

SITE in_mpi(void) {
    int rank;
    sink = MPI_Comm_rank(0, &rank) + plugin_work();
}

SITE callback(void) { sink = MPI_Barrier(0); }

SITE handler(void) { longjmp(escape, 1); }

SITE deeper(void) {
    volatile char overwritten[2000];
    for (size_t i = 0; i < sizeof overwritten; i++)
        overwritten[i] = 0;
    sink = MPI_Barrier(0);
}

SITE with_callbacks(void) {
    sink = MPI_Barrier(0);
    sink = MPI_Wait(callback, NULL);
    if (!setjmp(escape))
        sink = MPI_Wait(handler, NULL);
    deeper();
    sink = 0;
}

static ucontext_t home, coroutine;

SITE abandon(void) { setcontext(&home); }

SITE abandoned(void) { sink = MPI_Wait(abandon, NULL); }

static void run_on(char *stack, size_t size, void (*function)(void)) {
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = size};
    coroutine.uc_link = &home;
    makecontext(&coroutine, function, 0);
    swapcontext(&home, &coroutine);
}

/* One is left inside a call and freed, and the next lies below it. */
static void with_coroutines(void) {
    enum { SIZE = 1 << 18 };
    char *stacks = mmap(NULL, 2 * SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    run_on(stacks + SIZE, SIZE, abandoned);
    munmap(stacks + SIZE, SIZE);
    run_on(stacks, SIZE, callback);
}

#ifdef CONSTRUCTOR
__attribute__((constructor))
#endif
int main(void) {
    sink = MPI_Init(NULL, NULL);
    in_c();
    in_fortran();
    in_mpi();
    with_callbacks();
    if (WITH_COROUTINES)
        with_coroutines();
    return 0;
}
