/* Annotates with NVTX in the way that its first argument names. It prints the levels that it is given. */
#define _GNU_SOURCE
#include <nvtx3/nvToolsExt.h>

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *argument;

static nvtxEventAttributes_t blank(void) {
    return (nvtxEventAttributes_t){.version = NVTX_VERSION, .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE};
}

static nvtxEventAttributes_t saying(const char *message) {
    nvtxEventAttributes_t a = blank();
    a.messageType = NVTX_MESSAGE_TYPE_ASCII;
    a.message.ascii = message;
    return a;
}

static nvtxEventAttributes_t registered(nvtxStringHandle_t message) {
    nvtxEventAttributes_t a = blank();
    a.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
    a.message.registered = message;
    return a;
}

static int push_in(nvtxDomainHandle_t domain, const char *message) {
    nvtxEventAttributes_t a = saying(message);
    return nvtxDomainRangePushEx(domain, &a);
}

static void show(int level) { printf("%d ", level); }

static void on_thread(void *(*function)(void *), void *data) {
    pthread_t thread;
    pthread_create(&thread, NULL, function, data);
    pthread_join(thread, NULL);
}

/* Every function that the probe provides. */
static void forms(void) {
    nvtxEventAttributes_t a = saying("ex");
    nvtxNameOsThreadA(getpid(), "first name");
    nvtxNameOsThreadW(getpid(), L"n\u00e4me");
    nvtxMarkA("narrow");
    nvtxMarkW(L"a\u00e9\u20ac\U0001f600\xd800");
    nvtxMarkEx(&a);
    nvtxRangePushA("narrow");
    nvtxRangePushW(L"wide");
    nvtxRangePushEx(&a);
    for (int i = 0; i < 3; i++)
        nvtxRangePop();
    nvtxRangeEnd(nvtxRangeStartA("narrow"));
    nvtxRangeEnd(nvtxRangeStartW(L"wide"));
    nvtxRangeEnd(nvtxRangeStartEx(&a));

    nvtxDomainHandle_t io = nvtxDomainCreateA("io"), wide = nvtxDomainCreateW(L"w\u00efde");
    char temporary[] = "registered";
    a = registered(nvtxDomainRegisterStringA(io, temporary));
    strcpy(temporary, "changed");
    nvtxDomainMarkEx(io, &a);
    nvtxDomainRangePushEx(io, &a);
    nvtxDomainRangePop(io);
    a = registered(nvtxDomainRegisterStringW(wide, L"r\u00e9gistered"));
    nvtxDomainRangeEnd(wide, nvtxDomainRangeStartEx(wide, &a));

    nvtxNameCategoryA(1, "one");
    nvtxNameCategoryW(2, L"tw\u00f6");
    nvtxDomainNameCategoryA(io, 1, "read");
    nvtxDomainNameCategoryW(io, 3, L"wr\u00efte");
    a = saying("category");
    for (a.category = 1; a.category <= 3; a.category++) {
        nvtxMarkEx(&a);
        nvtxDomainMarkEx(io, &a);
    }
    nvtxDomainDestroy(io);
}

#define MARK_PAYLOAD(type, field, value)                                                                               \
    do {                                                                                                               \
        nvtxEventAttributes_t a = saying(#field);                                                                      \
        a.payloadType = type;                                                                                          \
        a.payload.ullValue = 0xabababababababab;                                                                       \
        a.payload.field = value;                                                                                       \
        nvtxMarkEx(&a);                                                                                                \
    } while (0)

static void payloads(void) {
    MARK_PAYLOAD(NVTX_PAYLOAD_TYPE_UNSIGNED_INT64, ullValue, UINT64_MAX);
    MARK_PAYLOAD(NVTX_PAYLOAD_TYPE_INT64, llValue, -5000000000);
    MARK_PAYLOAD(NVTX_PAYLOAD_TYPE_DOUBLE, dValue, 0.1);
    MARK_PAYLOAD(NVTX_PAYLOAD_TYPE_UNSIGNED_INT32, uiValue, UINT32_MAX);
    MARK_PAYLOAD(NVTX_PAYLOAD_TYPE_INT32, iValue, -7);
    MARK_PAYLOAD(NVTX_PAYLOAD_TYPE_FLOAT, fValue, 1.5f);
}

static void mistakes(void) {
    nvtxEventAttributes_t none = blank(), null = registered(NULL);
    show(nvtxRangePop());
    nvtxMarkA(NULL);
    nvtxMarkW(NULL);
    nvtxMarkEx(NULL);
    nvtxMarkEx(&none);
    nvtxMarkEx(&null);
    nvtxNameOsThreadA(getpid(), NULL);
    nvtxNameCategoryW(1, NULL);
    show(push_in(nvtxDomainCreateA(NULL), "kept"));
    show(nvtxDomainRangePop(nvtxDomainCreateA("other")));
    show(nvtxRangePop());
    nvtxRangeEnd(0);
    nvtxRangeEnd(12345);
    nvtxRangePushA("never popped");
}

/* Each block ends where the readable memory does. */
static void sizes(void) {
    size_t page = (size_t)getpagesize();
    char *memory = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(memory + page, page, PROT_NONE);
    static const struct {
        uint16_t stated, real;
    } blocks[] = {{4, 4}, {8, 8}, {28, 28}, {32, 32}, {44, 44}, {48, 48}, {64, 64}, {0, 48}};
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) {
        nvtxEventAttributes_t a[2] = {saying("message")};
        a->size = blocks[i].stated;
        a->category = blocks[i].stated;
        a->payloadType = NVTX_PAYLOAD_TYPE_INT64;
        a->payload.llValue = 7;
        nvtxMarkEx(memcpy(memory + page - blocks[i].real, a, blocks[i].real));
    }
}

static void pop_at_exit(void *domain) {
    show(nvtxDomainRangePop(domain));
    show(nvtxRangePop());
}

static void *push_for_life(void *domain) {
    pthread_key_t key; /* its destructor runs after the probe's */
    pthread_key_create(&key, pop_at_exit);
    pthread_setspecific(key, domain);
    nvtxRangePushA("outer");
    push_in(domain, "inner");
    return NULL;
}

static void destructor(void) { on_thread(push_for_life, nvtxDomainCreateA("io")); }

static void *push_elsewhere(void *domain) {
    show(nvtxRangePushA("thread's"));
    show(push_in(domain, "thread's"));
    show(nvtxDomainRangePop(domain));
    show(nvtxRangePop());
    return NULL;
}

static void levels(void) {
    nvtxDomainHandle_t io = nvtxDomainCreateA("io");
    show(nvtxRangePushA("outer"));
    show(push_in(io, "crossing"));
    show(nvtxRangePushA("inner"));
    on_thread(push_elsewhere, io);
    for (int i = 0; i < 100; i++) { /* the thread's table of levels grows meanwhile */
        char name[16];
        snprintf(name, sizeof name, "%d", i);
        nvtxDomainRangePop(nvtxDomainCreateA(name));
    }
    show(nvtxRangePop());
    show(nvtxRangePop());
    show(nvtxDomainRangePop(io));
}

static void *start_and_exit(void *id) {
    nvtxNameOsThreadA((uint32_t)pthread_self(), "starter");
    *(nvtxRangeId_t *)id = nvtxRangeStartA("handed over");
    nvtxRangePushA("left open");
    return NULL;
}

static pthread_barrier_t turn;
static uint32_t helper_id;

static void *be_named(void *unused) {
    helper_id = (uint32_t)syscall(SYS_gettid);
    pthread_barrier_wait(&turn);
    pthread_barrier_wait(&turn);
    nvtxMarkA("helping");
    return unused;
}

static void handover(void) {
    nvtxMarkA("main");
    nvtxRangeId_t id;
    on_thread(start_and_exit, &id);
    nvtxRangeEnd(id);

    pthread_t helper;
    pthread_barrier_init(&turn, NULL, 2);
    pthread_create(&helper, NULL, be_named, NULL);
    pthread_barrier_wait(&turn);
    nvtxNameOsThreadA(helper_id, "helper");
    pthread_barrier_wait(&turn);
    pthread_join(helper, NULL);
}

enum { THREADS = 8, NAMES = 500, ROUNDS = 10 };

/* All threads register the same texts at once. */
static void *register_and_push(void *handles) {
    pthread_barrier_wait(&turn);
    for (int i = 0; i < NAMES * ROUNDS; i++) {
        char name[16];
        snprintf(name, sizeof name, "%d", i % NAMES);
        nvtxDomainHandle_t domain = nvtxDomainCreateA(name);
        nvtxEventAttributes_t a = registered(nvtxDomainRegisterStringA(domain, name));
        if (i < NAMES)
            ((nvtxStringHandle_t *)handles)[i] = a.message.registered;
        nvtxRangeId_t id = nvtxDomainRangeStartEx(domain, &a);
        if (nvtxDomainRangePushEx(domain, &a) != 0 || nvtxDomainRangePop(domain) != 0)
            abort();
        nvtxDomainRangeEnd(domain, id);
    }
    return NULL;
}

static void crowd(void) {
    static nvtxStringHandle_t handles[THREADS][NAMES];
    pthread_t threads[THREADS];
    pthread_barrier_init(&turn, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, register_and_push, handles[i]);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < THREADS; i++)
        if (memcmp(handles[i], handles[0], sizeof handles[0]) != 0)
            abort();
}

/* The child uses handles that were made before it was. */
static void forks(void) {
    nvtxDomainHandle_t io = nvtxDomainCreateA("io");
    nvtxEventAttributes_t a = registered(nvtxDomainRegisterStringA(io, "inherited"));
    a.category = 1;
    nvtxDomainNameCategoryA(io, 1, "read");
    nvtxDomainRangePushEx(io, &a);
    if (fork() == 0)
        nvtxMarkA("child");
    else
        wait(NULL);
    show(nvtxDomainRangePushEx(io, &a));
    show(nvtxDomainRangePop(io));
    show(nvtxDomainRangePop(io));
}

static void killed(void) {
    nvtxRangePushA("whole");
    nvtxRangePop();
    nvtxRangeStartA("started");
    nvtxRangePushA("pushed");
    raise(SIGKILL);
}

/* The library has a copy of NVTX of its own, and pops what this pushes. */
static void library(void) {
    nvtxDomainHandle_t io = nvtxDomainCreateA("io");
    show(push_in(io, "program's"));
    for (int i = 0; i < 2; i++) {
        void *loaded = dlopen(argument, RTLD_NOW);
        void (*annotate)(int) = (void (*)(int))dlsym(loaded, "annotate");
        annotate(i);
        dlclose(loaded);
    }
}

/* Its names are given at the start, but for that of its thread. */
static void steps(void) {
    nvtxDomainHandle_t solver = nvtxDomainCreateA("solver");
    nvtxEventAttributes_t a = registered(nvtxDomainRegisterStringA(solver, "step"));
    a.category = 1;
    nvtxDomainNameCategoryA(solver, 1, "compute");
    push_in(solver, "run");
    for (int i = atoi(argument); i > 0; i--) {
        nvtxDomainRangePushEx(solver, &a);
        nvtxDomainRangePop(solver);
    }
    nvtxDomainRangePop(solver);
    nvtxNameOsThreadA(getpid(), "named late");
}

#define WAY(function) {#function, function}

int main(int count, char **arguments) {
    static const struct {
        const char *name;
        void (*run)(void);
    } ways[] = {
        WAY(forms), WAY(payloads), WAY(mistakes), WAY(levels), WAY(handover),
        WAY(crowd), WAY(forks), WAY(killed), WAY(library), WAY(steps),
        WAY(sizes), WAY(destructor),
    };
    setbuf(stdout, NULL);
    argument = arguments[count - 1];
    for (size_t i = 0; count > 1 && i < sizeof ways / sizeof *ways; i++)
        if (strcmp(arguments[1], ways[i].name) == 0)
            ways[i].run();
}
