/* Times calls of an XPTI dispatcher that xpti.c does not, and prints the nanoseconds of CPU for each.
 *
 *   xpti_calls LIBRARY OPERATION THREADS CALLS */
#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { SIGNAL = 16, EVENT_REF = 7, DUPLICATE = (int32_t)0x80004003 };

static bool (*check)(uint8_t, uint16_t);
static void *(*create)(const char *, const char *, uint32_t, uint32_t, void *);
static int32_t (*delete)(void *);
static int32_t (*add_metadata)(void *, const char *, int32_t);

static void *library;
static const char *operation;
static long calls;
static uint8_t stream;
static int32_t object;

static void *find(const char *name) {
    void *function = dlsym(library, name);
    if (!function) {
        fprintf(stderr, "%s\n", dlerror());
        exit(1);
    }
    return function;
}

static void subscriber(void) {}

static void *visit(void) { return create("a known place", "bench/known.cpp", 1, 1, NULL); }

static void *new_event(void) {
    void *(***tracepoint)(void *) = visit();
    void *event = (*tracepoint)[EVENT_REF](tracepoint);
    add_metadata(event, "sycl_device_name", object);
    return event;
}

static double cpu_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* Returns NULL unless every call worked. */
static void *run(void *ns) {
    long good = 0;
    void *event = new_event();
    double start = cpu_ns();
    if (strcmp(operation, "check") == 0)
        for (long i = 0; i < calls; i++)
            good += check(stream, SIGNAL);
    else if (strcmp(operation, "tracepoint") == 0)
        for (long i = 0; i < calls; i++)
            good += delete (visit()) == 0;
    else if (strcmp(operation, "metadata") == 0)
        for (long i = 0; i < calls; i++)
            good += add_metadata(event, "sycl_device_name", object) == DUPLICATE;
    *(double *)ns = cpu_ns() - start;
    return good == calls ? ns : NULL;
}

int main(int argc, char **argv) {
    if (argc < 5 || !(library = dlopen(argv[1], RTLD_NOW))) {
        fprintf(stderr, "%s\n", argc < 5 ? "too few arguments" : dlerror());
        return 1;
    }
    operation = argv[2];
    int count = atoi(argv[3]);
    calls = atol(argv[4]);
    *(void **)&check = find("xptiCheckTraceEnabled");
    *(void **)&create = find("xptiCreateTracepoint");
    *(void **)&delete = find("xptiDeleteTracepoint");
    *(void **)&add_metadata = find("xptiAddMetadata");
    ((void (*)(void))find("xptiFrameworkInitialize"))();
    ((void (*)(bool))find("xptiForceSetTraceEnabled"))(true);
    stream = ((uint8_t(*)(const char *))find("xptiRegisterStream"))("bench");
    ((int32_t(*)(uint8_t, uint16_t, void (*)(void)))find("xptiRegisterCallback"))(stream, SIGNAL, subscriber);
    object = ((int32_t(*)(const char *, size_t, uint8_t))find("xptiRegisterObject"))("CPU", 3, 1);
    new_event(); /* Intel's tables are not safe to fill from two threads at once */

    pthread_t threads[count];
    double ns[count], total = 0;
    for (int i = 0; i < count; i++)
        if (pthread_create(&threads[i], NULL, run, &ns[i]) != 0)
            return 1;
    for (int i = 0; i < count; i++) {
        void *ok;
        if (pthread_join(threads[i], &ok) != 0 || !ok) {
            fprintf(stderr, "a call failed\n");
            return 1;
        }
        total += ns[i];
    }
    printf("%f 0\n", total / (double)(calls * count));
    return 0;
}
