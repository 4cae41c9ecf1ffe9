/* Prints the nanoseconds of CPU for each of so many NVTX ranges: plain ones, registered
 * strings in a domain as Python has them, or in place of each two calls of clock_gettime. */
#include <nvtx3/nvToolsExt.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static void plain(long count) {
    for (long i = 0; i < count; i++) {
        nvtxRangePushA("a phase of the solver");
        nvtxRangePop();
    }
}

static void in_domain(long count) {
    nvtxDomainHandle_t domain = nvtxDomainCreateA("solver");
    nvtxEventAttributes_t a = {.version = NVTX_VERSION, .size = sizeof a, .messageType = NVTX_MESSAGE_TYPE_REGISTERED};
    a.message.registered = nvtxDomainRegisterStringA(domain, "a phase of the solver");
    for (long i = 0; i < count; i++) {
        nvtxDomainRangePushEx(domain, &a);
        nvtxDomainRangePop(domain);
    }
}

static void clocks(long count) {
    struct timespec now;
    for (long i = 0; i < 2 * count; i++)
        clock_gettime(CLOCK_MONOTONIC, &now);
}

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    void (*run)(long) = strcmp(argv[1], "plain") == 0 ? plain : strcmp(argv[1], "domain") == 0 ? in_domain : clocks;
    long count = atol(argv[2]);
    nvtxMarkA("the tool is loaded");
    clock_t start = clock();
    run(count);
    printf("%f 0\n", (double)(clock() - start) * 1e9 / CLOCKS_PER_SEC / (double)count);
    return 0;
}
