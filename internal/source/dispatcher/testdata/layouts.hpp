// weft's declarations beside Intel's. Those of the map are checked by use.
#include "check.hpp"

namespace ours {
#include "../native/xpti.h"
}

#pragma GCC diagnostic ignored "-Winvalid-offsetof"
#define SAME_SIZE(our, their) static_assert(sizeof(ours::our) == sizeof(xpti::their))
#define SAME_FIELD(our, their, field)                                                                                  \
    static_assert(offsetof(ours::our, field) == offsetof(xpti::their, field) && sizeof(ours::our::field) == sizeof(xpti::their::field))
#define SAME_VALUE(our, their) static_assert(int(ours::our) == int(their))

SAME_SIZE(xpti_payload, payload_t);
SAME_SIZE(xpti_event, trace_event_data_t);
SAME_SIZE(xpti_metadata, metadata_t);
SAME_SIZE(xpti_object, object_data_t);

#define PAYLOAD(field) SAME_FIELD(xpti_payload, payload_t, field)
PAYLOAD(name); PAYLOAD(stack_trace); PAYLOAD(source_file); PAYLOAD(line_no); PAYLOAD(column_no);
PAYLOAD(code_ptr_va); PAYLOAD(internal); PAYLOAD(flags); PAYLOAD(uid);

#define EVENT(field) SAME_FIELD(xpti_event, trace_event_data_t, field)
EVENT(unique_id); EVENT(data_id); EVENT(instance_id); EVENT(event_type); EVENT(activity_type);
EVENT(source_id); EVENT(target_id); EVENT(global_user_data); EVENT(flags);
static_assert(offsetof(ours::xpti_event, payload) == offsetof(xpti_td, reserved.payload));
static_assert(offsetof(ours::xpti_event, metadata) == offsetof(xpti_td, reserved.metadata));

SAME_FIELD(xpti_object, object_data_t, data);
SAME_FIELD(xpti_object, object_data_t, type);

SAME_VALUE(XPTI_NODE_CREATE, xpti_tp::node_create);
SAME_VALUE(XPTI_EDGE_CREATE, xpti_tp::edge_create);
SAME_VALUE(XPTI_SIGNAL, xpti_tp::signal);
SAME_VALUE(XPTI_WAIT_BEGIN, xpti_tp::wait_begin);
SAME_VALUE(XPTI_FUNCTION_BEGIN, xpti_tp::function_begin);
SAME_VALUE(XPTI_FUNCTION_END, xpti_tp::function_end);
SAME_VALUE(XPTI_CALL_BEGIN, xpti_tp::function_with_args_begin);
SAME_VALUE(XPTI_CALL_END, xpti_tp::function_with_args_end);
SAME_VALUE(XPTI_ALLOC_BEGIN, xpti_tp::mem_alloc_begin);
SAME_VALUE(XPTI_OBJECT_CONSTRUCT, xpti_tp::offload_alloc_memory_object_construct);
SAME_VALUE(XPTI_OBJECT_ACCESSOR, xpti_tp::offload_alloc_accessor);
SAME_VALUE(XPTI_QUEUE_CREATE, xpti_tp::queue_create);
SAME_VALUE(XPTI_DIAGNOSTICS, xpti_tp::diagnostics);
SAME_VALUE(XPTI_USER_DEFINED, xpti_tp::user_defined);
SAME_VALUE(XPTI_HAS_CODE, xpti::payload_flag_t::CodePointerAvailable);
SAME_VALUE(XPTI_HAS_STACK, xpti::payload_flag_t::StackTraceAvailable);
SAME_VALUE(XPTI_BOOLEAN, xpti::metadata_type_t::boolean);
