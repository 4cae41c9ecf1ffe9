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

enum { SWEEP_EVERY = 256, LEAD_LASTS_NS = 10000000, FIRST_READINGS = 4 };

struct command {
    struct command *next;
    void *event;
    uint64_t token, enqueued_ns;
};

struct device {
    struct device *next;
    void *handle;
    bool has_lead;
    uint64_t lead_ns, asked_ns; /* its clock less the monotonic one, and when it was last read */
};

struct queue {
    struct queue *next;
    void *handle;
    struct device *device; /* or NULL */
    struct command *oldest, **end;
    size_t added;
};

struct sycl_runtime sycl_runtime;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct queue *queues;
static struct device *devices;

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

/* A reading can take longer than a kernel, and says only that the lead lies between two
 * bounds. The lead moves no further than those force it to, or commands would change places. */
static void read_lead(struct device *device) {
    uint64_t now, before = weft_monotonic_ns();
    bool told = sycl_runtime.timestamps(device->handle, &now, NULL) == 0;
    device->asked_ns = weft_monotonic_ns();
    if (!told)
        return;
    uint64_t least = now - device->asked_ns, most = now - before;
    if (!device->has_lead || (int64_t)(device->lead_ns - least) < 0)
        device->lead_ns = least;
    else if ((int64_t)(device->lead_ns - most) > 0)
        device->lead_ns = most;
    device->has_lead = true;
}

static bool update_lead(struct device *device) {
    if (weft_monotonic_ns() - device->asked_ns > LEAD_LASTS_NS)
        for (int i = device->asked_ns ? 1 : FIRST_READINGS; i > 0; i--)
            read_lead(device);
    return device->has_lead;
}

/* The start is given as a delay from the record of the enqueueing, so it does not matter when this is written. */
static void write_times(const struct queue *queue, const struct command *command) {
    uint64_t enqueued, start, end;
    if (!read_time(command->event, UR_PROFILING_INFO_COMMAND_START, &start) ||
        !read_time(command->event, UR_PROFILING_INFO_COMMAND_END, &end) || end < start) {
        weft_emit(SYCL_RAN, NULL, WEFT_ARGS(command->token));
        return;
    }
    if (queue->device && update_lead(queue->device))
        enqueued = command->enqueued_ns + queue->device->lead_ns;
    else if (!read_time(command->event, UR_PROFILING_INFO_COMMAND_QUEUED, &enqueued))
        enqueued = start;
    weft_emit(SYCL_RAN, NULL, WEFT_ARGS(command->token, start - enqueued, end - start));
}

static void sweep_queue(struct queue *queue, enum sycl_sweep how) {
    struct command **link = &queue->oldest;
    for (struct command *command; (command = *link);) {
        if (is_over(command->event)) {
            write_times(queue, command);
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

static struct device *device_of(void *queue) {
    void *handle;
    if (sycl_runtime.queue_info(queue, UR_QUEUE_INFO_DEVICE, sizeof handle, &handle, NULL) != 0)
        return NULL;
    struct device *device = devices;
    while (device && device->handle != handle)
        device = device->next;
    if (!device && (device = malloc(sizeof *device))) {
        *device = (struct device){.next = devices, .handle = handle};
        devices = device;
    }
    return device;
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
        *queue = (struct queue){.next = queues, .handle = handle, .device = device_of(handle), .end = &queue->oldest};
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
