/* Pairs the calls of NVTX's extension for payloads with plain ones. It prints what it is given. */
#include <nvtx3/nvToolsExt.h>
#include <nvtx3/nvToolsExtCounters.h>
#include <nvtx3/nvToolsExtPayload.h>

#include <stdio.h>

static void show(int result) { printf("%d ", result); }

int main(void) {
    nvtxDomainHandle_t io = nvtxDomainCreateA("io");
    nvtxEventAttributes_t a = {.version = NVTX_VERSION, .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE};
    a.messageType = NVTX_MESSAGE_TYPE_ASCII;
    a.message.ascii = "plain";
    int value = 7;
    nvtxPayloadData_t data = {NVTX_PAYLOAD_ENTRY_TYPE_INT, sizeof value, &value};

    show(nvtxDomainIsEnabled(io));
    show(nvtxDomainRangePushEx(io, &a));
    show(nvtxRangePushPayload(io, &data, 1));
    show(nvtxDomainRangePop(io));
    nvtxMarkPayload(io, &data, 1);
    show(nvtxRangePopPayload(io, &data, 1));
    nvtxRangeEndPayload(io, nvtxDomainRangeStartEx(io, &a), &data, 1);
    nvtxDomainRangeEnd(io, nvtxRangeStartPayload(io, &data, 1));
    nvtxCounterSampleInt64(io, 1, value); /* another extension, whose slots must stay empty */
}
