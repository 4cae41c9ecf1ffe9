/* Explicit tasks. libgomp copies a task's block of arguments when the task is created, and
 * passes the copy to its body. To see a task run, it is given a function of weft's and a
 * larger block: a header, padded to the block's alignment, and then the program's own. */
#include "gomp.h"

#include <stdlib.h>

/* libgomp's flags of a task or a taskloop. */
enum {
    FLAG_UNTIED = 1 << 0,
    FLAG_FINAL = 1 << 1,
    FLAG_MERGEABLE = 1 << 2,
    FLAG_DEPEND = 1 << 3,
    FLAG_UP = 1 << 8,
    FLAG_GRAINSIZE = 1 << 9,
    FLAG_IF = 1 << 10,
    FLAG_NOGROUP = 1 << 11,
    FLAG_REDUCTION = 1 << 12,
    FLAG_DETACH = 1 << 13,
    FLAG_STRICT = 1 << 14,
};

/* ompt_task_flag_t, ompt_task_status_t and ompt_dependence_type_t */
enum { EXPLICIT = 4, OF_TARGET = 8, UNDEFERRED = 1 << 27, UNTIED = 1 << 28, FINAL = 1 << 29, MERGEABLE = 1 << 30 };
enum { COMPLETE = 1, DETACH = 4, SWITCH = 7, TASKWAIT_COMPLETE };
enum { DEPEND_IN = 1, DEPEND_OUT, DEPEND_INOUT, DEPEND_MUTEX, DEPEND_SET = 7, DEPEND_ALL_MEMORY = 35 };

struct header {
    /* libgomp uses the first words of a block. It writes the bounds of a taskloop's task to
     * the first two, or an event to the first, and reads a taskloop's reductions from the third. */
    ull words[3];
    gomp_body_t *body;
    const struct gomp_runtime *runtime;
    uint64_t id;     /* of the task, or of its taskloop */
    uint32_t offset; /* of the program's block */
    uint16_t flags;
    bool holds_event; /* the program's block has a word for it, which nothing has filled in */
    union {
        struct gomp_range range;   /* of a taskloop */
        struct creation *creation; /* of a task that waits for its dependences in its creator; else NULL */
    };
};

/* What a task's creator keeps for the length of the call. */
struct creation {
    struct header header; /* first, as this is what a copy function copies from */
    void *data;
    gomp_copy_t *copy;
    const void *caller;
    uint64_t ompt_flags;
    bool is_waiting;
    long size, alignment; /* of the whole block */
    void *heap;           /* holds that, if the stack does not */
};

static void *program_block(struct header *header) { return (char *)header + header->offset; }

static uint64_t ompt_flags_of(unsigned flags, bool deferrable) {
    return EXPLICIT | (deferrable ? 0 : UNDEFERRED) | (flags & FLAG_UNTIED ? UNTIED : 0) | (flags & FLAG_FINAL ? FINAL : 0) |
           (flags & FLAG_MERGEABLE ? MERGEABLE : 0);
}

static void record_task(const struct creation *creation, uint64_t id, uint64_t taskloop) {
    struct gomp_outlined code = {(const void *)creation->header.body, creation->caller};
    bool depends = creation->header.flags & FLAG_DEPEND;
    if (taskloop)
        gomp_record_outlined(TASKS, GCC_TASK_CREATE, code, ID_AND(id, creation->ompt_flags, false, taskloop));
    else
        gomp_record_outlined(TASKS, GCC_TASK_CREATE, code, ID_AND(id, creation->ompt_flags, depends));
}

static void record_dependence(uint64_t task, unsigned type, const void *variable) {
    bool writes = type == DEPEND_OUT || type == DEPEND_INOUT;
    gomp_record(TASKS, DEPENDENCE, NULL, task, writes && !variable ? DEPEND_ALL_MEMORY : type, (uintptr_t)variable);
}

/* A list has counts and then addresses, sorted by type. In its long form, which starts with
 * 0, the last are those of depend objects. Only those tell out from inout. */
static void record_dependences(uint64_t task, void **depend) {
    enum { OBJECT_INOUTSET = 5 }; /* the other types have OMPT's numbers */
    const uintptr_t *counts = (const uintptr_t *)depend;
    bool is_long = counts[0] == 0;
    size_t count = counts[is_long];
    if (count == 0) /* an empty iterator's list ends here */
        return;
    size_t writers_end = counts[is_long + 1];
    size_t mutexes_end = is_long ? writers_end + counts[3] : writers_end;
    size_t readers_end = is_long ? mutexes_end + counts[4] : count;
    void **items = depend + (is_long ? 5 : 2);
    for (size_t i = 0; i < readers_end; i++)
        record_dependence(task, i < writers_end ? DEPEND_INOUT : i < mutexes_end ? DEPEND_MUTEX : DEPEND_IN, items[i]);
    for (size_t i = readers_end; i < count; i++) {
        void **object = items[i];
        unsigned type = (unsigned)(uintptr_t)object[1];
        record_dependence(task, type == OBJECT_INOUTSET ? DEPEND_SET : type, object[0]);
    }
}

/* OMPT signals a wait for dependences as a task with no ID. */
static void begin_awaiting(void **depend, const void *site) {
    gomp_record(TASKS, TASK_CREATE, site, 0, ompt_task_taskwait, true);
    record_dependences(0, depend);
}

static void end_awaiting(void) { gomp_record(TASKS, TASK_SCHEDULE, NULL, 0, TASKWAIT_COMPLETE, 0); }

static void run_body(struct header *header, uint64_t id, unsigned status) {
    const struct gomp_runtime *outer_runtime = gomp_place.runtime;
    uint64_t outer_task = gomp_place.task;
    gomp_place.runtime = header->runtime;
    gomp_place.task = id;
    header->body(program_block(header));
    gomp_place.runtime = outer_runtime;
    gomp_place.task = outer_task;
    gomp_record_quickly(TASKS, TASK_SCHEDULE, id, status, outer_task);
}

/* The event may be fulfilled by the task, or as soon as the creator's call returns. So both record it. */
static void record_event(uint64_t task, uintptr_t event) { gomp_record(TASKS, GOMP_EVENT, NULL, task, event); }

static void run_task(void *block) {
    struct header *header = block;
    if (header->creation) {
        header->creation->is_waiting = false;
        end_awaiting();
        record_task(header->creation, header->id, 0);
    }
    if (header->holds_event)
        memcpy(program_block(header), header->words, sizeof(ull));
    if (header->flags & FLAG_DETACH)
        record_event(header->id, header->words[0]);
    gomp_record_quickly(TASKS, TASK_SCHEDULE, gomp_place.task, SWITCH, header->id);
    run_body(header, header->id, header->flags & FLAG_DETACH ? DETACH : COMPLETE);
}

static void run_taskloop_task(void *block) {
    struct header *header = block;
    ull from = header->words[0], to = header->words[1];
    uint64_t id = new_id();
    memcpy(program_block(header), header->words, 2 * sizeof(ull));
    gomp_record(TASKS, GOMP_TASKLOOP_SWITCH, NULL, gomp_place.task, header->id, id);
    gomp_record(CHUNKS, DISPATCH, NULL, TAKES_TASKLOOP_CHUNK, from, gomp_chunk_size(&header->range, from, to));
    run_body(header, id, COMPLETE);
}

/* Has the program's function construct its block in place. */
static void copy_block(void *to, void *from) {
    struct creation *creation = from;
    struct header *header = to;
    *header = creation->header;
    if (header->flags & FLAG_DETACH && creation->data)
        memcpy(creation->data, header->words, sizeof(ull));
    creation->copy(program_block(header), creation->data);
}

static void begin_creation(struct creation *creation, struct gomp_call call, gomp_body_t *body, void *data,
                           gomp_copy_t *copy, long size, long alignment, unsigned flags) {
    if (alignment < (long)_Alignof(struct header))
        alignment = _Alignof(struct header);
    uint32_t offset = (uint32_t)(((long)sizeof(struct header) + alignment - 1) & -alignment);
    creation->header = (struct header){
        .body = body, .runtime = call.binding->runtime, .id = new_id(), .offset = offset, .flags = (uint16_t)flags};
    creation->data = data;
    creation->copy = copy;
    creation->caller = call.caller;
    creation->is_waiting = false;
    creation->size = offset + size;
    creation->alignment = alignment;
    creation->heap = NULL;
}

/* Tasks recurse, so a block takes little of the stack. */
enum { LARGEST_ON_STACK = 512 };

static size_t room_for(const struct creation *creation) { return (size_t)(creation->size + creation->alignment); }

static size_t stack_room(const struct creation *creation) {
    return !creation->copy && room_for(creation) <= LARGEST_ON_STACK ? room_for(creation) : 1;
}

/* Returns what libgomp is to copy. A block that needs no copy function is built here and gets
 * none: with one, a cancelled task still runs, and a taskloop may put all its blocks on the stack. */
static void *source_block(struct creation *creation, char *stack) {
    if (creation->copy)
        return creation;
    char *room = stack;
    if (room_for(creation) > LARGEST_ON_STACK)
        room = creation->heap = gomp_allocate(room_for(creation));
    struct header *header = (void *)(room + (-(uintptr_t)room & (uintptr_t)(creation->alignment - 1)));
    *header = creation->header;
    if (creation->data)
        memcpy(program_block(header), creation->data, (size_t)creation->size - header->offset);
    return header;
}

/* Makes the real call, with weft's function and block in place of the program's. */
#define CREATE(tracer, creation, run)          \
    do {                                       \
        char stack[stack_room(creation)];      \
        body = run;                            \
        data = source_block(creation, stack);  \
        copy = copy ? copy_block : NULL;       \
        size = (creation)->size;               \
        alignment = (creation)->alignment;     \
        PASS_ON(tracer);                       \
        if ((creation)->heap)                  \
            free((creation)->heap);            \
    } while (0)

TRACER(task) {
    if (!gomp_wants(TASKS)) {
        PASS_ON(task);
        return;
    }
    struct creation creation;
    begin_creation(&creation, call, body, data, copy, size, alignment, flags);
    creation.ompt_flags = ompt_flags_of(flags, deferrable);
    creation.header.holds_event = flags & FLAG_DETACH && data && !copy;
    if (flags & FLAG_DEPEND && !deferrable) {
        creation.header.creation = &creation;
        creation.is_waiting = true;
        begin_awaiting(depend, NULL);
    } else {
        record_task(&creation, creation.header.id, 0);
        if (flags & FLAG_DEPEND)
            record_dependences(creation.header.id, depend);
    }
    CREATE(task, &creation, run_task);
    if (creation.is_waiting) /* it was cancelled */
        end_awaiting();
    if (flags & FLAG_DETACH)
        record_event(creation.header.id, (uintptr_t)*event);
}

/* libgomp makes a taskloop's tasks out of sight, so their number is worked out as it does. */
static ull count_tasks(const struct header *loop, ull wanted) {
    ull iterations = loop->range.count;
    if (loop->flags & FLAG_GRAINSIZE && wanted > 0) {
        bool has_short_task = loop->flags & FLAG_STRICT && iterations % wanted != 0;
        ull tasks = iterations / wanted + has_short_task;
        return tasks == 0 && iterations > 0 ? 1 : tasks;
    }
    ull tasks = wanted ? wanted : (ull)loop->runtime->ask.omp_get_num_threads();
    return tasks < iterations ? tasks : iterations;
}

/* With a taskgroup, the call also waits for the tasks, and so all of it counts as waiting. */
static void begin_taskloop(struct creation *creation, struct gomp_range range, ull wanted) {
    struct header *loop = &creation->header;
    const void *site = ompt_site_of((const void *)loop->body);
    bool has_group = !(loop->flags & FLAG_NOGROUP);
    loop->range = range;
    if (loop->flags & FLAG_REDUCTION)
        loop->words[2] = ((const ull *)creation->data)[2];
    creation->ompt_flags = ompt_flags_of(loop->flags, loop->flags & FLAG_IF);

    if (has_group)
        gomp_record(SYNC, SYNC_BEGIN, site, FOR_TASKGROUP);
    gomp_record(WORK, WORK_BEGIN, site, IS_TASKLOOP, range.count);
    for (ull left = gomp_wants(TASKS) ? count_tasks(loop, wanted) : 0; left > 0; left--)
        record_task(creation, new_id(), loop->id);
    if (has_group) {
        gomp_record(WORK, WORK_END, NULL, IS_TASKLOOP);
        gomp_record(SYNC, GOMP_TASKGROUP_WAIT, NULL);
    }
}

static void end_taskloop(unsigned flags) {
    if (flags & FLAG_NOGROUP)
        gomp_record(WORK, WORK_END, NULL, IS_TASKLOOP);
    else
        gomp_end_wait(FOR_TASKGROUP);
}

#define RUN_TASKLOOP(tracer, range)                                                \
    TRACER(tracer) {                                                               \
        struct creation creation;                                                  \
        begin_creation(&creation, call, body, data, copy, size, alignment, flags); \
        begin_taskloop(&creation, range, tasks);                                   \
        CREATE(tracer, &creation, run_taskloop_task);                              \
        end_taskloop(flags);                                                       \
    }

RUN_TASKLOOP(taskloop, gomp_signed_range(start, end, step))
RUN_TASKLOOP(taskloop_ull, gomp_unsigned_range(flags & FLAG_UP, start, end, step))

uint64_t gomp_create_target_task(struct gomp_outlined code, void **depend) {
    uint64_t id = new_id();
    gomp_record_outlined(TASKS, GCC_TASK_CREATE, code, ID_AND(id, OF_TARGET, depend != NULL));
    if (depend)
        record_dependences(id, depend);
    return id;
}

struct gomp_place gomp_begin_target_task(uint64_t id) {
    struct gomp_place outer = gomp_place;
    gomp_record(TASKS, TASK_SCHEDULE, NULL, outer.task, SWITCH, id);
    gomp_place = (struct gomp_place){.runtime = outer.runtime, .task = id};
    return outer;
}

void gomp_end_target_task(struct gomp_place outer) {
    gomp_record(TASKS, TASK_SCHEDULE, NULL, gomp_place.task, COMPLETE, outer.task);
    gomp_place = outer;
}

TRACER(taskwait) {
    gomp_record(SYNC, GOMP_WAIT_BEGIN, call.caller, FOR_TASKWAIT);
    PASS_ON(taskwait);
    gomp_end_wait(FOR_TASKWAIT);
}

TRACER(taskwait_depend) {
    begin_awaiting(depend, call.caller);
    PASS_ON(taskwait_depend);
    end_awaiting();
}

TRACER(taskgroup_start) {
    gomp_record(SYNC, SYNC_BEGIN, call.caller, FOR_TASKGROUP);
    PASS_ON(taskgroup_start);
}

TRACER(taskgroup_end) {
    gomp_record(SYNC, GOMP_TASKGROUP_WAIT, NULL);
    PASS_ON(taskgroup_end);
    gomp_end_wait(FOR_TASKGROUP);
}

TRACER(fulfill) {
    gomp_record(TASKS, GOMP_FULFILL, NULL, event);
    PASS_ON(fulfill);
}
