/* Programs whose use of the CPUs is known. Run as: cores SCENE. With -DRANKS, "even" is a job of MPI. */
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>
#ifdef RANKS
#include <mpi.h>
#endif

enum { STEPS = 20, MS = 1000 * 1000 };

static long cpu_time(void) {
    struct timespec t;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
    return t.tv_sec * 1000L * MS + t.tv_nsec;
}

/* Work is counted in CPU time, so there is as much of it on any machine, however busy. */
static void compute(long ms) {
    for (long end = cpu_time() + ms * MS; cpu_time() < end;)
        for (volatile int i = 0; i < 50000; i++) {
        }
}

static void steps(int first_ms, int second_ms) {
    for (int step = 0; step < STEPS; step++) {
#pragma omp parallel for // step
        for (int i = 0; i < 2; i++)
            compute(i == 0 ? first_ms : second_ms);
#ifdef RANKS
        MPI_Barrier(MPI_COMM_WORLD);
#endif
    }
}

static _Atomic int is_done;

/* It lasts as long as the code that it is beside, however unevenly the two get their CPUs. */
static void *beside(void *unused) {
    compute(400);
    while (!is_done)
        compute(1);
    return unused;
}

static void after_a_region(int has_company) {
#pragma omp parallel // before
    compute(1);
    pthread_t thread;
    if (has_company)
        pthread_create(&thread, NULL, beside, NULL);
    compute(400);
    is_done = 1;
    if (has_company)
        pthread_join(thread, NULL);
}

static void read_zeros(void) {
    static _Thread_local char buffer[1 << 16];
    int zeros = open("/dev/zero", O_RDONLY);
    for (long end = cpu_time() + 600L * MS; cpu_time() < end && read(zeros, buffer, sizeof buffer) > 0;) {
    }
}

static void touch_new_pages(void) {
    enum { SIZE = 1 << 20 }; /* too small for a huge page */
    for (long end = cpu_time() + 600L * MS; cpu_time() < end;) {
        char *pages = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        for (int i = 0; i < SIZE; i += 4096)
            pages[i] = 1;
        munmap(pages, SIZE);
    }
}

static void in_the_kernel(void (*work)(void)) {
    steps(2, 2);
#pragma omp parallel // kernel
    work();
}

int main(int argc, char **argv) {
    const char *scene = argc > 1 ? argv[1] : "";
#ifdef RANKS
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
#endif
    if (strcmp(scene, "even") == 0)
        steps(10, 10);
    else if (strcmp(scene, "uneven") == 0)
        steps(25, 5);
    else if (strcmp(scene, "together") == 0 || strcmp(scene, "alone") == 0)
        after_a_region(strcmp(scene, "together") == 0);
    else if (strcmp(scene, "reads") == 0)
        in_the_kernel(read_zeros);
    else if (strcmp(scene, "faults") == 0)
        in_the_kernel(touch_new_pages);
    else
        return 2;
#ifdef RANKS
    MPI_Finalize();
#endif
    return 0;
}
