/* Compiles only if the probe's declarations agree with NVIDIA's header. */
#include <nvtx3/nvToolsExt.h>
#include <nvtx3/nvToolsExtPayload.h>

#include "../probe/abi.h"

#define EQUAL(ours, theirs) _Static_assert((long)(ours) == (long)(theirs), #ours " is not " #theirs)
#define FIELD(ours, our_field, theirs, their_field)                                                                    \
    EQUAL(offsetof(ours, our_field), offsetof(theirs, their_field));                                                   \
    EQUAL(sizeof(((ours *)0)->our_field), sizeof(((theirs *)0)->their_field))
#define ATTRIBUTE(ours, theirs) FIELD(struct nvtx_attributes, ours, nvtxEventAttributes_t, theirs)

EQUAL(sizeof(struct nvtx_attributes), sizeof(nvtxEventAttributes_t));
ATTRIBUTE(version, version);
ATTRIBUTE(size, size);
ATTRIBUTE(category, category);
ATTRIBUTE(color_type, colorType);
ATTRIBUTE(color, color);
ATTRIBUTE(payload_type, payloadType);
ATTRIBUTE(payload, payload);
ATTRIBUTE(message_type, messageType);
ATTRIBUTE(message.narrow, message.ascii);
ATTRIBUTE(message.wide, message.unicode);
ATTRIBUTE(message.registered, message.registered);

EQUAL(NVTX_NARROW, NVTX_MESSAGE_TYPE_ASCII);
EQUAL(NVTX_WIDE, NVTX_MESSAGE_TYPE_UNICODE);
EQUAL(NVTX_REGISTERED, NVTX_MESSAGE_TYPE_REGISTERED);

EQUAL(NVTX_CALLBACKS, NVTX_ETID_CALLBACKS);
EQUAL(sizeof(struct nvtx_callbacks), sizeof(NvtxExportTableCallbacks));
FIELD(struct nvtx_callbacks, size, NvtxExportTableCallbacks, struct_size);
FIELD(struct nvtx_callbacks, get_slots, NvtxExportTableCallbacks, GetModuleFunctionTable);
EQUAL(sizeof(enum nvtx_module), sizeof(NvtxCallbackModule));
EQUAL(NVTX_CORE, NVTX_CB_MODULE_CORE);
EQUAL(NVTX_DOMAINS, NVTX_CB_MODULE_CORE2);

_Static_assert(__builtin_types_compatible_p(nvtx_get_export_table *, NvtxGetExportTableFunc_t), "the entry point's argument");
_Static_assert(__builtin_types_compatible_p(nvtx_function **, NvtxFunctionTable), "a module's slots");
_Static_assert(__builtin_types_compatible_p(uint64_t, nvtxRangeId_t), "the ID of a range");
_Static_assert(NVTX_NO_LEVEL < 0 && NVTX_NO_LEVEL != NVTX_NO_PUSH_POP_TRACKING, "an error, and not the lack of a tool");

EQUAL(NVTX_MARK_EX, NVTX_CBID_CORE_MarkEx);
EQUAL(NVTX_MARK_A, NVTX_CBID_CORE_MarkA);
EQUAL(NVTX_MARK_W, NVTX_CBID_CORE_MarkW);
EQUAL(NVTX_START_EX, NVTX_CBID_CORE_RangeStartEx);
EQUAL(NVTX_START_A, NVTX_CBID_CORE_RangeStartA);
EQUAL(NVTX_START_W, NVTX_CBID_CORE_RangeStartW);
EQUAL(NVTX_PUSH_EX, NVTX_CBID_CORE_RangePushEx);
EQUAL(NVTX_PUSH_A, NVTX_CBID_CORE_RangePushA);
EQUAL(NVTX_PUSH_W, NVTX_CBID_CORE_RangePushW);
EQUAL(NVTX_END, NVTX_CBID_CORE_RangeEnd);
EQUAL(NVTX_POP, NVTX_CBID_CORE_RangePop);
EQUAL(NVTX_NAME_CATEGORY_A, NVTX_CBID_CORE_NameCategoryA);
EQUAL(NVTX_NAME_CATEGORY_W, NVTX_CBID_CORE_NameCategoryW);
EQUAL(NVTX_NAME_THREAD_A, NVTX_CBID_CORE_NameOsThreadA);
EQUAL(NVTX_NAME_THREAD_W, NVTX_CBID_CORE_NameOsThreadW);

EQUAL(NVTX_DOMAIN_MARK, NVTX_CBID_CORE2_DomainMarkEx);
EQUAL(NVTX_DOMAIN_START, NVTX_CBID_CORE2_DomainRangeStartEx);
EQUAL(NVTX_DOMAIN_END, NVTX_CBID_CORE2_DomainRangeEnd);
EQUAL(NVTX_DOMAIN_PUSH, NVTX_CBID_CORE2_DomainRangePushEx);
EQUAL(NVTX_DOMAIN_POP, NVTX_CBID_CORE2_DomainRangePop);
EQUAL(NVTX_DOMAIN_NAME_CATEGORY_A, NVTX_CBID_CORE2_DomainNameCategoryA);
EQUAL(NVTX_DOMAIN_NAME_CATEGORY_W, NVTX_CBID_CORE2_DomainNameCategoryW);
EQUAL(NVTX_REGISTER_STRING_A, NVTX_CBID_CORE2_DomainRegisterStringA);
EQUAL(NVTX_REGISTER_STRING_W, NVTX_CBID_CORE2_DomainRegisterStringW);
EQUAL(NVTX_CREATE_DOMAIN_A, NVTX_CBID_CORE2_DomainCreateA);
EQUAL(NVTX_CREATE_DOMAIN_W, NVTX_CBID_CORE2_DomainCreateW);

EQUAL(sizeof(struct nvtx_segment), sizeof(nvtxExtModuleSegment_t));
FIELD(struct nvtx_segment, count, nvtxExtModuleSegment_t, slotCount);
FIELD(struct nvtx_segment, slots, nvtxExtModuleSegment_t, functionSlots);
FIELD(struct nvtx_extension, id, nvtxExtModuleInfo_t, moduleId);
FIELD(struct nvtx_extension, layout, nvtxExtModuleInfo_t, compatId);
FIELD(struct nvtx_extension, segment_count, nvtxExtModuleInfo_t, segmentsCount);
FIELD(struct nvtx_extension, segments, nvtxExtModuleInfo_t, segments);

EQUAL(NVTX_PAYLOADS, NVTX_EXT_PAYLOAD_MODULEID);
EQUAL(NVTX_PAYLOADS_LAYOUT, NVTX_EXT_PAYLOAD_COMPATID);
EQUAL(NVTX_PAYLOAD_MARK, NVTX3EXT_CBID_nvtxMarkPayload);
EQUAL(NVTX_PAYLOAD_PUSH, NVTX3EXT_CBID_nvtxRangePushPayload);
EQUAL(NVTX_PAYLOAD_POP, NVTX3EXT_CBID_nvtxRangePopPayload);
EQUAL(NVTX_PAYLOAD_START, NVTX3EXT_CBID_nvtxRangeStartPayload);
EQUAL(NVTX_PAYLOAD_END, NVTX3EXT_CBID_nvtxRangeEndPayload);
