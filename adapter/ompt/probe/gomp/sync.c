/* Barriers, cancellation, and the directives that stop a program or its runtime. */
#include "gomp.h"

/* ompt_cancel_flag_t. libgomp has the bits of loops and sections the other way round. */
enum { CANCEL_PARALLEL = 1, CANCEL_SECTIONS = 2, CANCEL_LOOP = 4, CANCEL_ACTIVATED = 0x10, CANCEL_DETECTED = 0x20 };

/* A scan has barriers inside its loop, of which so only the part before the first is recorded. */
void gomp_begin_barrier(unsigned kind, const void *site) {
    unsigned work = gomp_place.work.kind;
    if (!work || !gomp_wants(SYNC) || !gomp_wants(WORK)) {
        gomp_end_work();
        gomp_record(SYNC, GOMP_WAIT_BEGIN, site, kind);
        return;
    }
    gomp_place.work.kind = 0;
    gomp_record(SYNC, GOMP_WAIT_BEGIN, site, kind, work);
}

/* gcc makes the same call for the directive as for the end of a static loop or a single. */
TRACER(barrier) {
    gomp_begin_barrier(FOR_BARRIER, call.caller);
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
    gomp_begin_barrier(FOR_BARRIER, call.caller);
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
        ompt_emit_text(ERROR_RECORD, call.caller, TEXT_AND(message, bytes, call.binding->variant));
    }
    PASS_ON(error);
}

/* libgomp only ends its workers, and starts new ones for the next region. */
TRACER(pause) { return PASS_ON(pause); }
