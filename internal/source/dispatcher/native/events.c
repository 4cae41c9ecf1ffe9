/* Payloads, events and tracepoints. Each is a visit to a place.
 *
 * Invariants:
 *
 *  1. A visit's memory is reused but never freed. Its ID is its number and how often
 *     that has been used, so no ID comes twice, and a stale one finds nothing.
 *  2. Whoever clears live_id owns the visit, and returns it to the pool that it came
 *     from. A pool is a stack whose top carries a count of changes, so that a pop
 *     cannot succeed on a top that went and came back.
 *  3. IDs stay below 2^52, which every reader of JSON keeps exact.
 */
#include "dispatcher.h"

enum { POOLS = 16, MAX_USES = (1 << 20) - 1 };
static const uint64_t ONCE = UINT64_C(1) << 32;

static struct array visits;
static _Atomic uint32_t visit_count;
static struct {
    _Alignas(128) _Atomic uint64_t top; /* the count, and the number of a visit or 0 */
} pools[POOLS];

/* Numbers count from 1. */
static struct visit *numbered(uint32_t number) { return element(&visits, number - 1, sizeof(struct visit)); }

static struct visit *make_visit(uint32_t pool) {
    lock();
    uint32_t count = ACQUIRE(&visit_count);
    struct visit *visit = count < UINT32_MAX ? make_element(&visits, count, sizeof *visit) : NULL;
    if (visit) {
        visit->last_id = count + 1;
        visit->pool = pool;
        set_interfaces(visit);
        RELEASE(&visit_count, count + 1);
    }
    unlock();
    return visit;
}

static struct visit *take_visit(void) {
    static _Atomic uint32_t threads;
    static PER_THREAD uint32_t thread;
    if (!thread)
        thread = atomic_fetch_add(&threads, 1) + 1;
    _Atomic uint64_t *top = &pools[thread % POOLS].top;
    for (uint64_t old = ACQUIRE(top); (uint32_t)old;) {
        struct visit *visit = numbered((uint32_t)old);
        if (atomic_compare_exchange_weak(top, &old, (old & -ONCE) + ONCE + ACQUIRE(&visit->next_free)))
            return visit;
    }
    return make_visit(thread % POOLS);
}

static struct visit *live_visit(uint64_t id) {
    struct visit *visit = (uint32_t)id - 1 < ACQUIRE(&visit_count) ? numbered((uint32_t)id) : NULL;
    return visit && ACQUIRE(&visit->live_id) == id ? visit : NULL;
}

/* Returns false for an event that was not made here, or is released already. */
static bool release(struct xpti_event *event) {
    uint64_t id = event->unique_id;
    struct visit *visit = live_visit(id);
    if (!visit || &visit->event != event || !atomic_compare_exchange_strong(&visit->live_id, &id, 0))
        return false;
    free_metadata(&event->metadata);
    if (id / ONCE < MAX_USES) {
        _Atomic uint64_t *top = &pools[visit->pool].top;
        uint64_t old = ACQUIRE(top);
        do
            RELEASE(&visit->next_free, (uint32_t)old);
        while (!atomic_compare_exchange_weak(top, &old, (old & -ONCE) + ONCE + (uint32_t)id));
    }
    return true;
}

static const char *text_of(const struct xpti_payload *payload, const char *text, uint64_t flag) {
    return payload->flags & flag && text && *text ? text : NULL;
}

bool is_valid(const struct xpti_payload *p) {
    return p && ((p->flags & XPTI_HAS_NAME && p->name) || (p->flags & XPTI_HAS_CODE && p->code_ptr_va) ||
                 (p->flags & XPTI_HAS_FILE && p->source_file && p->flags & XPTI_HAS_LINE && p->line_no != UINT32_MAX));
}

static struct visit *visit_place(const struct xpti_payload *given, uint16_t kind, uint16_t activity) {
    if (!is_valid(given))
        return NULL;
    const char *named = text_of(given, given->name, XPTI_HAS_NAME), *filed = text_of(given, given->source_file, XPTI_HAS_FILE);
    struct entry *name = intern_text(&strings, named ? named : XPTI_NO_NAME);
    struct entry *file = intern_text(&strings, filed ? filed : XPTI_NO_FILE);
    struct entry *stack = intern_text(&strings, text_of(given, given->stack_trace, XPTI_HAS_STACK));
    if (!name || !file)
        return NULL;
    /* Runtimes pass addresses that differ between visits, so one counts only where there is nothing else. */
    uint64_t key[] = {(uint64_t)file->id << 32 | name->id, (uint64_t)given->column_no << 32 | given->line_no,
                      named || filed ? 0 : (uintptr_t)given->code_ptr_va};
    struct entry *place = intern(&places, key, sizeof key, 0);
    struct visit *visit = place ? take_visit() : NULL;
    if (!visit)
        return NULL;

    uint64_t id = visit->last_id += ONCE, instance = atomic_fetch_add_explicit(&place->visits, 1, memory_order_relaxed) + 1;
    visit->payload = (struct xpti_payload){
        .name = name->bytes, .source_file = file->bytes, .stack_trace = stack ? stack->bytes : NULL,
        .line_no = given->line_no, .column_no = given->column_no, .code_ptr_va = given->code_ptr_va, .internal = id,
        .flags = given->flags | XPTI_HAS_NAME | XPTI_HAS_FILE | XPTI_REGISTERED | XPTI_HAS_HASH,
        .uid = {(uint64_t)file->id << 32 | given->line_no, (uint64_t)(stack ? stack->id : 0) << 32 | name->id, key[2]},
    };
    /* Field by field, since clearing the whole first takes as long as all the rest. */
    struct xpti_event *event = &visit->event;
    event->unique_id = id;
    event->data_id = event->instance_id = instance;
    event->event_type = kind;
    event->activity_type = activity;
    event->source_id = event->target_id = 0;
    event->payload = &visit->payload;
    init_metadata(&event->metadata);
    event->global_user_data = NULL;
    event->flags = XPTI_NEW_EVENT_FLAGS;
    visit->cursor = NULL;
    RELEASE(&visit->live_id, id);
    return visit;
}

/* Of two names, the payload's counts. */
EXPORT struct xpti_event *xptiMakeEvent(const char *name, struct xpti_payload *payload, uint16_t kind, int activity,
                                        uint64_t *instance) {
    (void)name;
    struct visit *visit = instance ? visit_place(payload, kind, (uint16_t)activity) : NULL;
    if (!visit)
        return NULL;
    *instance = visit->event.instance_id;
    return &visit->event;
}

EXPORT void xptiReleaseEvent(struct xpti_event *event) {
    if (event)
        release(event);
}

EXPORT uint64_t xptiRegisterPayload(struct xpti_payload *payload) {
    struct visit *visit = visit_place(payload, XPTI_ALGORITHM, XPTI_ACTIVE);
    if (!visit)
        return 0;
    for (int i = 0; i < 3; i++)
        payload->uid[i] = visit->payload.uid[i];
    return payload->internal = visit->event.unique_id;
}

EXPORT void *xptiCreateTracepoint(const char *name, const char *file, uint32_t line, uint32_t column, void *code) {
    enum { PLACE = XPTI_HAS_FILE | XPTI_HAS_LINE | XPTI_HAS_COLUMN };
    struct xpti_payload payload;
    payload.name = name, payload.source_file = file, payload.stack_trace = NULL;
    payload.line_no = line, payload.column_no = column, payload.code_ptr_va = code;
    payload.flags = (name && *name ? XPTI_HAS_NAME : 0) | (file && *file ? PLACE : 0) | (code ? XPTI_HAS_CODE : 0);
    if (!is_valid(&payload))
        payload = (struct xpti_payload){.name = XPTI_NO_NAME, .source_file = XPTI_NO_FILE, .flags = XPTI_HAS_NAME | PLACE};
    struct visit *visit = visit_place(&payload, XPTI_ALGORITHM, XPTI_ACTIVE);
    return visit ? &visit->as_tracepoint : NULL;
}

EXPORT void *xptiRegisterTracepointScope(const char *name, const char *file, uint32_t line, uint32_t column, void *code) {
    return xptiCreateTracepoint(name, file, line, column, code);
}

EXPORT xpti_result xptiDeleteTracepoint(void *tracepoint) {
    return tracepoint && release(&VISIT_OF(tracepoint, as_tracepoint)->event) ? XPTI_SUCCESS : XPTI_INVALIDARG;
}

EXPORT const struct xpti_payload *xptiQueryPayload(struct xpti_event *event) { return event ? event->payload : NULL; }

#define LOOK_UP(function, type, field)                                                                                 \
    EXPORT const type *function(uint64_t id) {                                                                         \
        struct visit *visit = live_visit(id);                                                                          \
        return visit ? &visit->field : NULL;                                                                           \
    }

LOOK_UP(xptiFindEvent, struct xpti_event, event)
LOOK_UP(xptiQueryPayloadByUID, struct xpti_payload, payload)
LOOK_UP(xptiLookupEvent, void, as_event)
LOOK_UP(xptiLookupPayload, void, as_payload)
