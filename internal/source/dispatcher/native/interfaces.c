/* The virtual tables of XPTI's four C++ interfaces, written out so that building
 * needs no C++ compiler. They carry no type information, so dynamic_cast and typeid
 * cannot be used on them. */
#include "dispatcher.h"

typedef void (*method)(void);

/* Defines a method of an interface that returns an expression of the visit v. */
#define GETTER(interface, name, type, expression)                                                                      \
    static type interface##_##name(void *self) {                                                                       \
        struct visit *v = VISIT_OF(self, as_##interface);                                                              \
        return expression;                                                                                             \
    }

/* A table starts with an offset, type information and two destructors. Only
 * xptiDeleteTracepoint and xptiReleaseEvent end a visit. */
static void no_destructor(void) {}
#define HEAD NULL, NULL, no_destructor, no_destructor
enum { FIRST_METHOD = 2 };

GETTER(payload, name, const char *, v->payload.name)
GETTER(payload, file, const char *, v->payload.source_file)
GETTER(payload, line, uint32_t, v->payload.line_no)
GETTER(payload, column, uint32_t, v->payload.column_no)
GETTER(payload, flags, uint64_t, v->payload.flags)
GETTER(payload, name_id, int32_t, (int32_t)v->payload.uid[1])
GETTER(payload, file_id, int32_t, (int32_t)(v->payload.uid[0] >> 32))
GETTER(payload, id, uint64_t, v->event.unique_id)
GETTER(payload, valid, bool, is_valid(&v->payload))
GETTER(payload, data, void *, &v->payload)

static const method payload_methods[] = {
    HEAD, (method)payload_name, (method)payload_file, (method)payload_line, (method)payload_column,
    (method)payload_flags, (method)payload_name_id, (method)payload_file_id, (method)payload_id,
    (method)payload_valid, (method)payload_data,
};

GETTER(event, payload, void *, &v->as_payload)
GETTER(event, metadata, void *, &v->as_metadata)
GETTER(event, id, uint64_t, v->event.unique_id)
GETTER(event, instance, uint64_t, v->event.instance_id)
GETTER(event, kind, uint16_t, v->event.event_type)
GETTER(event, activity, uint16_t, v->event.activity_type)
GETTER(event, source, uint64_t, v->event.source_id)
GETTER(event, target, uint64_t, v->event.target_id)
GETTER(event, flags, uint64_t, v->event.flags)
GETTER(event, payload_data, void *, &v->payload)
GETTER(event, data, void *, &v->event)

static void set_activity(void *self, int activity) { VISIT_OF(self, as_event)->event.activity_type = (uint16_t)activity; }
static void set_kind(void *self, uint16_t kind) { VISIT_OF(self, as_event)->event.event_type = kind; }

static const method event_methods[] = {
    HEAD, (method)event_payload, (method)event_metadata, (method)event_id, (method)event_instance,
    (method)event_kind, (method)event_activity, (method)event_source, (method)event_target, (method)event_flags,
    (method)set_activity, (method)set_kind, (method)event_payload_data, (method)event_data,
};

static xpti_result next_item(void *self, const char **key, int32_t *object) {
    struct visit *v = VISIT_OF(self, as_metadata);
    if (!key || !object)
        return XPTI_INVALIDARG;
    if (!v->cursor)
        return XPTI_FALSE;
    *key = xptiLookupString(v->cursor->key);
    *object = __atomic_load_n(&v->cursor->object, __ATOMIC_ACQUIRE);
    v->cursor = __atomic_load_n(&v->cursor->next, __ATOMIC_ACQUIRE);
    return XPTI_SUCCESS;
}

static xpti_result first_item(void *self, const char **key, int32_t *object) {
    struct visit *v = VISIT_OF(self, as_metadata);
    v->cursor = __atomic_load_n(&v->event.metadata.first, __ATOMIC_ACQUIRE);
    return next_item(self, key, object);
}

static xpti_result add_item(void *self, const char *key, int32_t object) {
    return xptiAddMetadata(&VISIT_OF(self, as_metadata)->event, key, object);
}

GETTER(metadata, count, size_t, __atomic_load_n(&v->event.metadata.size, __ATOMIC_RELAXED))

static const method metadata_methods[] = {HEAD, (method)first_item, (method)next_item, (method)add_item, (method)metadata_count};

GETTER(tracepoint, payload, void *, &v->as_payload)
GETTER(tracepoint, metadata, void *, &v->as_metadata)
GETTER(tracepoint, event, void *, &v->as_event)
GETTER(tracepoint, id, uint64_t, v->event.unique_id)
GETTER(tracepoint, instance, uint64_t, v->event.instance_id)
GETTER(tracepoint, event_data, void *, &v->event)
GETTER(tracepoint, payload_data, void *, &v->payload)

static const method tracepoint_methods[] = {
    HEAD, (method)tracepoint_payload, (method)tracepoint_metadata, (method)tracepoint_event, (method)tracepoint_id,
    (method)tracepoint_instance, (method)tracepoint_event_data, (method)tracepoint_payload_data,
};

void set_interfaces(struct visit *visit) {
    visit->as_payload = payload_methods + FIRST_METHOD;
    visit->as_event = event_methods + FIRST_METHOD;
    visit->as_metadata = metadata_methods + FIRST_METHOD;
    visit->as_tracepoint = tracepoint_methods + FIRST_METHOD;
}
