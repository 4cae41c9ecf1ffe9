/* Barriers, cancellation, and the directives that stop a program or its runtime. */
#include "gomp.h"

/* ompt_cancel_flag_t. libgomp has the bits of loops and sections the other way round. */
enum { CANCEL_PARALLEL = 1, CANCEL_SECTIONS = 2, CANCEL_LOOP = 4, CANCEL_ACTIVATED = 0x10, CANCEL_DETECTED = 0x20 };

void gomp_begin_wait(unsigned kind, const void *site) { gomp_record(SYNC, GOMP_WAIT_BEGIN, site, kind); }
void gomp_end_wait(unsigned kind) { gomp_record(SYNC, GOMP_WAIT_END, NULL, kind); }

/* gcc makes the same call for the directive as for the end of a static loop or a single.
 * A scan has barriers inside its loop, of which only the part before the first is recorded. */
static void begin_barrier(const void *caller) {
    unsigned work = gomp_place.work.kind;
    gomp_place.work.kind = 0;
    if (work)
        gomp_record(WORK, WORK_END, NULL, work);
    gomp_begin_wait(FOR_BARRIER, caller);
}

TRACER(barrier) {
    begin_barrier(call.caller);
    PASS_ON(barrier);
    gomp_end_wait(FOR_BARRIER);
}

static bool record_cancel(bool cancelled, int construct, unsigned how, const void *site) {
    unsigned flags = (unsigned)construct;
    if (flags == CANCEL_SECTIONS || flags == CANCEL_LOOP)
        flags ^= CANCEL_SECTIONS | CANCEL_LOOP;
    if (cancelled)
        gomp_record(OTHER, CANCEL, site, flags | how);
    return cancelled;
}

bool gomp_after_cancellable(bool cancelled, const void *site) {
    return record_cancel(cancelled, CANCEL_PARALLEL, CANCEL_DETECTED, site);
}

TRACER(barrier_cancellable) {
    begin_barrier(call.caller);
    bool cancelled = PASS_ON(barrier_cancellable);
    gomp_end_wait(FOR_BARRIER);
    return gomp_after_cancellable(cancelled, call.caller);
}

TRACER(cancel) { return record_cancel(PASS_ON(cancel), construct, activate ? CANCEL_ACTIVATED : CANCEL_DETECTED, call.caller); }

TRACER(cancellation_point) { return record_cancel(PASS_ON(cancellation_point), construct, CANCEL_DETECTED, call.caller); }

TRACER(error) {
    const size_t terminated = SIZE_MAX;
    if (gomp_wants(OTHER) && recording()) {
        size_t bytes = message && length == terminated ? strlen(message) : length;
        ompt_emit_text(ERROR, call.caller, TEXT_AND(message, bytes, call.binding->variant));
    }
    PASS_ON(error);
}

/* libgomp only ends its workers, and starts new ones for the next region. */
TRACER(pause) { return PASS_ON(pause); }
