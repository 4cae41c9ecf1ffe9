/* Times calls of an XPTI dispatcher, and prints the nanoseconds of CPU for each.
 *
 *   xpti LIBRARY OPERATION THREADS CALLS [TRACEPOINTS] */
#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

struct payload {
    const char *name, *stack, *file;
    uint32_t line, column;
    const void *address;
    uint64_t internal, flags, id[3];
};

enum { SIGNAL = 16, HAS_NAME_FILE_LINE = 1 | 2 | 8, DUPLICATE = (int32_t)0x80004003 };

static void *(*make_event)(const char *, struct payload *, uint16_t, uint32_t, uint64_t *);
static void (*release_event)(void *);
static int32_t (*notify)(uint8_t, uint16_t, void *, void *, uint64_t, const void *);
static uint32_t (*register_string)(const char *, char **);
static bool (*check)(uint8_t, uint16_t);
static void *(*create)(const char *, const char *, uint32_t, uint32_t, void *);
static int32_t (*delete)(void *);
static int32_t (*add_metadata)(void *, const char *, int32_t);

static void *library;
static const char *operation;
static long calls, tracepoints;
static uint8_t stream;
static int32_t object;
static __thread long heard __attribute__((tls_model("local-exec")));

static void *find(const char *name) {
    void *function = dlsym(library, name);
    if (!function) {
        fprintf(stderr, "%s\n", dlerror());
        exit(1);
    }
    return function;
}

static void subscriber(void) { heard++; }

static void *event_at(uint32_t line) {
    struct payload payload = {.name = "a known place", .file = "bench/known.go", .line = line, .flags = HAS_NAME_FILE_LINE};
    uint64_t instance;
    return make_event(payload.name, &payload, 2, 1, &instance);
}

static void *described_event(void) {
    void *event = event_at(1);
    add_metadata(event, "sycl_device_name", object);
    return event;
}

static void *visit(void) { return create("a known place", "bench/known.cpp", 1, 1, NULL); }

static double cpu_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* Returns NULL unless every call worked. */
static void *run(void *ns) {
    long good = 0;
    release_event(event_at(1)); /* the thread's first call sets things up */
    double start = cpu_ns();
    if (strcmp(operation, "notify") == 0) {
        void *event = event_at(1);
        for (long i = 0; i < calls; i++)
            notify(stream, SIGNAL, NULL, event, 1, NULL);
        good = heard;
    } else if (strcmp(operation, "intern") == 0) {
        char *copy;
        for (long i = 0; i < calls; i++)
            good += register_string("the name of a kernel, of a usual length", &copy) != UINT32_MAX;
    } else if (strcmp(operation, "check") == 0) {
        for (long i = 0; i < calls; i++)
            good += check(stream, SIGNAL);
    } else if (strcmp(operation, "tracepoint") == 0) {
        for (long i = 0; i < calls; i++)
            good += delete (visit()) == 0;
    } else if (strcmp(operation, "metadata") == 0) {
        void *event = described_event();
        for (long i = 0; i < calls; i++)
            good += add_metadata(event, "sycl_device_name", object) == DUPLICATE;
    } else if (strcmp(operation, "event") == 0) {
        for (long i = 0; i < calls; i++) {
            void *event = event_at(1);
            good += event != NULL;
            release_event(event);
        }
    } else {
        for (long i = 0; i < calls; i++) {
            void *event = event_at((uint32_t)(2 + i / (10 * tracepoints) * tracepoints + i % tracepoints));
            notify(stream, SIGNAL, NULL, event, 1, NULL);
            release_event(event);
        }
        good = heard;
    }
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
    tracepoints = argc > 5 ? atol(argv[5]) : 1;
    *(void **)&make_event = find("xptiMakeEvent");
    *(void **)&release_event = find("xptiReleaseEvent");
    *(void **)&notify = find("xptiNotifySubscribers");
    *(void **)&register_string = find("xptiRegisterString");
    *(void **)&check = find("xptiCheckTraceEnabled");
    *(void **)&create = find("xptiCreateTracepoint");
    *(void **)&delete = find("xptiDeleteTracepoint");
    *(void **)&add_metadata = find("xptiAddMetadata");
    ((void (*)(void))find("xptiFrameworkInitialize"))();
    ((void (*)(bool))find("xptiForceSetTraceEnabled"))(true);
    stream = ((uint8_t(*)(const char *))find("xptiRegisterStream"))("bench");
    ((int32_t(*)(uint8_t, uint16_t, void (*)(void)))find("xptiRegisterCallback"))(stream, SIGNAL, subscriber);
    /* The library's tables are not safe to fill from two threads at once. */
    register_string("the name of a kernel, of a usual length", &(char *){NULL});
    object = ((int32_t(*)(const char *, size_t, uint8_t))find("xptiRegisterObject"))("CPU", 3, 1);
    release_event(described_event());
    delete (visit());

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
