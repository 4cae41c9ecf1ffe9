// The kinds of frame that an optimising compiler makes. The test follows what lies between the two traps
// one instruction at a time. Each argument is a library to load, call and unload.
#define _GNU_SOURCE
#include <alloca.h>
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define FUNCTION __attribute__((noinline))
#define USE(x) __asm__ volatile("" : : "r"(x) : "memory")

void trap(void);
void never_returning(void);
long with_frame_pointer(long (*)(long));
long with_nothing(long (*)(long));
long frameless(long);

static volatile long count = 3;

FUNCTION long leaf(long n) { return n * count; }

FUNCTION long many_registers(long n) {
    long a = leaf(n), b = leaf(a), c = leaf(b), d = leaf(c), e = leaf(d), f = leaf(e);
    return leaf(f) ^ (a * b + c * d + e * f);
}

FUNCTION long tail_call(long n) { return many_registers(n + 1); }

FUNCTION long recursive(long n) {
    long result = n ? recursive(n - 1) : leaf(n);
    USE(result);
    return result;
}

FUNCTION long large(long n) {
    char buffer[5000];
    USE(buffer);
    return tail_call(n) + buffer[0];
}

// gcc gives this one's frame by expressions.
FUNCTION long realigned(long n) {
    _Alignas(64) char aligned[64];
    char *variable = alloca(n + count);
    USE(aligned);
    USE(variable);
    return large(n) + 1;
}

static int compare(const void *a, const void *b) { return leaf(*(const int *)a) - *(const int *)b; }

static void handler(int number) { USE(recursive(number % 2)); }

FUNCTION void libraries(void) {
    int numbers[] = {3, 1, 2};
    struct timespec now;
    qsort(numbers, count, sizeof *numbers, compare);
    clock_gettime(CLOCK_MONOTONIC, &now);
    kill(getpid(), SIGUSR1);
    USE(numbers);
}

FUNCTION void plugin(const char *path) {
#ifndef STATIC
    void *library = dlopen(path, RTLD_LAZY);
    long (*entry)(long (*)(long)) = (long (*)(long (*)(long)))dlsym(library, "entry");
    trap();
    USE(entry(leaf));
    trap();
    dlclose(library);
#endif
    USE(path);
}

// push %rbp; mov %rsp,%rbp; call *%rdi; pop %rbp; ret
static const unsigned char generated[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3};

FUNCTION void jit(void) {
    void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(page, generated, sizeof generated);
    trap();
    USE(((long (*)(long (*)(long)))page)(leaf));
    trap();
}

int main(int argc, char **argv) {
    signal(SIGUSR1, handler);
    if (getenv("NO_RETURN")) never_returning();
    if (getenv("JIT")) {
        jit();
        return 0;
    }
    for (int i = 1; i < argc; i++) plugin(argv[i]);
    trap();
    USE(realigned(2));
    USE(recursive(count));
    USE(with_frame_pointer(realigned));
    USE(with_nothing(many_registers));
    USE(frameless(1));
    libraries();
    trap();
    return 0;
}
