/* The commands whose times are still to be read from their devices.
 *
 * Invariants:
 *
 *  1. One lock guards the lists. It is held across questions to the runtime, which
 *     neither wait nor call back.
 *  2. Nothing here waits for a device, and there is no thread of weft's. Commands are
 *     looked at when the program has waited, and when many have gathered.
 *  3. Each command holds one reference to its event, and gives it up when it leaves its
 *     list. A queue is listed only while it has commands.
 */
#include "sycl.h"

#include <pthread.h>
#include <stdlib.h>

enum { SWEEP_EVERY = 256 };

struct command {
    struct command *next;
    void *event;
    uint64_t token, enqueued_ns;
};

struct queue {
    struct queue *next;
    void *handle, *device;
    struct command *oldest, **end;
    size_t added;
};

struct sycl_runtime sycl_runtime;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct queue *queues;

/* The events are the parent's. */
static void in_child(void) {
    pthread_mutex_init(&lock, NULL);
    queues = NULL;
}

__attribute__((constructor)) static void survive_fork(void) { pthread_atfork(NULL, NULL, in_child); }

static bool is_over(void *event) {
    int status;
    return sycl_runtime.event_info(event, UR_EVENT_INFO_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL) != 0 ||
           status == UR_EVENT_STATUS_COMPLETE || status == UR_EVENT_STATUS_ERROR || status < 0;
}

static bool read_time(void *event, int which, uint64_t *ns) {
    return sycl_runtime.profiling_info(event, which, sizeof *ns, ns, NULL) == 0;
}

/* A device's clock less the monotonic one. It is read once a sweep, if at all. */
struct lead {
    enum { UNREAD, KNOWN, UNKNOWN } state;
    uint64_t ns;
};

static bool read_lead(void *device, struct lead *lead) {
    if (lead->state == UNREAD) {
        uint64_t now = 0, before = weft_monotonic_ns();
        lead->state = device && sycl_runtime.timestamps(device, &now, NULL) == 0 ? KNOWN : UNKNOWN;
        lead->ns = now - (before + weft_monotonic_ns()) / 2;
    }
    return lead->state == KNOWN;
}

/* The start is given as a delay from the record of the enqueueing, so it does not matter when this is written. */
static void write_times(const struct queue *queue, const struct command *command, struct lead *lead) {
    uint64_t enqueued, start, end;
    if (!read_time(command->event, UR_PROFILING_INFO_COMMAND_START, &start) ||
        !read_time(command->event, UR_PROFILING_INFO_COMMAND_END, &end) || end < start) {
        weft_emit(SYCL_RAN, NULL, WEFT_ARGS(command->token));
        return;
    }
    if (read_lead(queue->device, lead))
        enqueued = command->enqueued_ns + lead->ns;
    else if (!read_time(command->event, UR_PROFILING_INFO_COMMAND_QUEUED, &enqueued))
        enqueued = start;
    weft_emit(SYCL_RAN, NULL, WEFT_ARGS(command->token, start - enqueued, end - start));
}

static void sweep_queue(struct queue *queue, enum sycl_sweep how) {
    struct lead lead = {UNREAD, 0};
    struct command **link = &queue->oldest;
    for (struct command *command; (command = *link);) {
        if (is_over(command->event)) {
            write_times(queue, command, &lead);
        } else if (how == SYCL_OLDEST) {
            return;
        } else if (how == SYCL_ALL) {
            link = &command->next;
            continue;
        }
        sycl_runtime.release(command->event);
        *link = command->next;
        free(command);
    }
    queue->end = link;
}

void sycl_sweep(enum sycl_sweep how) {
    pthread_mutex_lock(&lock);
    for (struct queue **link = &queues, *queue; (queue = *link);) {
        sweep_queue(queue, how);
        if (queue->oldest) {
            link = &queue->next;
        } else {
            *link = queue->next;
            free(queue);
        }
    }
    pthread_mutex_unlock(&lock);
}

static struct queue *find_queue(void *handle) {
    struct queue *queue = queues;
    while (queue && queue->handle != handle)
        queue = queue->next;
    return queue;
}

void sycl_forget_queue(void *handle) {
    pthread_mutex_lock(&lock);
    struct queue *queue = find_queue(handle);
    if (queue)
        queue->handle = NULL;
    pthread_mutex_unlock(&lock);
}

void sycl_await(void *handle, void *event, uint64_t token, uint64_t enqueued_ns) {
    struct command *command = malloc(sizeof *command);
    pthread_mutex_lock(&lock);
    struct queue *queue = find_queue(handle);
    if (command && !queue && (queue = malloc(sizeof *queue))) {
        *queue = (struct queue){.next = queues, .handle = handle, .end = &queue->oldest};
        sycl_runtime.queue_info(handle, UR_QUEUE_INFO_DEVICE, sizeof queue->device, &queue->device, NULL);
        queues = queue;
    }
    bool many = false;
    if (command && queue) {
        *command = (struct command){NULL, event, token, enqueued_ns};
        *queue->end = command;
        queue->end = &command->next;
        many = ++queue->added % SWEEP_EVERY == 0;
    } else {
        sycl_runtime.release(event);
        free(command);
    }
    pthread_mutex_unlock(&lock);
    if (many)
        sycl_sweep(SYCL_OLDEST);
}
