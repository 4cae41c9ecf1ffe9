/* A library with its own copy of NVTX. In its last round it also pops the program's range. */
#include <nvtx3/nvToolsExt.h>

#include <stdio.h>

void annotate(int is_last) {
    nvtxDomainHandle_t io = nvtxDomainCreateA("io");
    nvtxEventAttributes_t a = {.version = NVTX_VERSION, .size = sizeof a, .messageType = NVTX_MESSAGE_TYPE_ASCII};
    a.message.ascii = "library's";
    printf("%d ", nvtxDomainRangePushEx(io, &a));
    nvtxDomainRangePop(io);
    if (is_last)
        printf("%d ", nvtxDomainRangePop(io));
}
