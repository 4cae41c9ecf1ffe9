/* What the files of SYCL's probe share. */
#ifndef WEFT_SYCL_H
#define WEFT_SYCL_H

#include "../../forward/probe/forward.h"
#include "abi.h"
#include "records.h"

#pragma GCC visibility push(hidden)

/* The bits of the variable WEFT_SYCL, as in launch.go. */
enum { SYCL_HOST = 1, SYCL_DEVICE = 2, SYCL_CALLS = 4 };

/* callers.c */

/* Writes who submitted a kernel, if its payload cannot say. Call it after weft_enter. */
void sycl_write_callers(const struct xpti_payload *payload);

/* calls.c */

/* Finds the Unified Runtime, and reports whether it has all that timing needs. */
bool sycl_find_runtime(void);
void sycl_watch_call(const struct forward_stream *stream, const struct forward_call *call);

/* pending.c. Nobody must hear the calls that these make. */

extern struct sycl_runtime {
    __typeof__(urPrintFunctionParams) *print_params;
    __typeof__(urEventRetain) *retain;
    __typeof__(urEventRelease) *release;
    __typeof__(urEventGetInfo) *event_info;
    __typeof__(urEventGetProfilingInfo) *profiling_info;
    __typeof__(urQueueGetInfo) *queue_info;
    __typeof__(urDeviceGetGlobalTimestamps) *timestamps;
} sycl_runtime;

/* Takes over a reference to the event of something that was enqueued at a time of the monotonic clock. */
void sycl_await(void *queue, void *event, uint64_t token, uint64_t enqueued_ns);

enum sycl_sweep {
    SYCL_OLDEST, /* record what is done, as far as the first of each queue that is not */
    SYCL_ALL,    /* all that is done */
    SYCL_LAST,   /* and give up on the rest */
};
void sycl_sweep(enum sycl_sweep how);

/* Says that a queue's handle may soon stand for another queue. */
void sycl_forget_queue(void *queue);

#pragma GCC visibility pop
#endif
