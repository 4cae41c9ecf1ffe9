/* The host's side of offloading. The older callbacks make the same records as
 * those of the external monitoring interface (EMI), but have no duration. */
#include "tool.h"

#include <stdlib.h>

static void target(ompt_target_t kind, ompt_scope_endpoint_t endpoint, int device, ompt_id_t id, const void *code) {
    if (endpoint & ompt_scope_begin)
        emit(TARGET_BEGIN, code, WEFT_ARGS(id, kind, (uint64_t)device));
    if (endpoint & ompt_scope_end)
        emit(TARGET_END, NULL, 0, NULL);
}

static void on_target_emi(ompt_target_t kind, ompt_scope_endpoint_t endpoint, int device, ompt_data_t *task,
                          ompt_data_t *target_task, ompt_data_t *data, const void *code) {
    (void)task, (void)target_task;
    if (data && endpoint & ompt_scope_begin)
        data->value = new_id();
    target(kind, endpoint, device, id_of(data), code);
}

static void on_target(ompt_target_t kind, ompt_scope_endpoint_t endpoint, int device, ompt_data_t *task, ompt_id_t id,
                      const void *code) {
    (void)task;
    target(kind, endpoint, device, id, code);
}

static void data_op(ompt_scope_endpoint_t endpoint, ompt_id_t id, ompt_target_data_op_t op, void *from, int from_device,
                    void *to, int to_device, size_t bytes, const void *code) {
    if (endpoint & ompt_scope_begin)
        emit(DATA_OP_BEGIN, code,
             WEFT_ARGS(id, op, (uintptr_t)from, (uint64_t)from_device, (uintptr_t)to, (uint64_t)to_device, bytes));
    if (endpoint & ompt_scope_end)
        emit(DATA_OP_END, NULL, WEFT_ARGS(endpoint == ompt_scope_beginend, op, (uintptr_t)to, (uint64_t)to_device, bytes));
}

static ompt_id_t operation_id(ompt_scope_endpoint_t endpoint, ompt_id_t *id) {
    if (id && endpoint & ompt_scope_begin)
        *id = new_id();
    return id ? *id : 0;
}

static void on_target_data_op_emi(ompt_scope_endpoint_t endpoint, ompt_data_t *target_task, ompt_data_t *data,
                                  ompt_id_t *id, ompt_target_data_op_t op, void *from, int from_device, void *to,
                                  int to_device, size_t bytes, const void *code) {
    (void)target_task, (void)data;
    data_op(endpoint, operation_id(endpoint, id), op, from, from_device, to, to_device, bytes, code);
}

static void on_target_data_op(ompt_id_t target_id, ompt_id_t id, ompt_target_data_op_t op, void *from, int from_device,
                              void *to, int to_device, size_t bytes, const void *code) {
    (void)target_id;
    data_op(ompt_scope_beginend, id, op, from, from_device, to, to_device, bytes, code);
}

static void submit(ompt_scope_endpoint_t endpoint, ompt_id_t id, unsigned teams) {
    if (endpoint & ompt_scope_begin)
        emit(SUBMIT_BEGIN, NULL, WEFT_ARGS(id, teams));
    if (endpoint & ompt_scope_end)
        emit(SUBMIT_END, NULL, WEFT_ARGS(endpoint == ompt_scope_beginend));
}

static void on_target_submit_emi(ompt_scope_endpoint_t endpoint, ompt_data_t *data, ompt_id_t *id, unsigned teams) {
    (void)data;
    submit(endpoint, operation_id(endpoint, id), teams);
}

static void on_target_submit(ompt_id_t target_id, ompt_id_t id, unsigned teams) {
    (void)target_id;
    submit(ompt_scope_beginend, id, teams);
}

static void on_target_map(ompt_id_t target_id, unsigned count, void **host, void **device, size_t *bytes,
                          unsigned *flags, const void *code) {
    (void)target_id;
    for (unsigned i = 0; i < count; i++)
        emit(TARGET_MAP, code, WEFT_ARGS((uintptr_t)host[i], (uintptr_t)device[i], bytes[i], flags[i]));
}

static void on_target_map_emi(ompt_data_t *data, unsigned count, void **host, void **device, size_t *bytes,
                              unsigned *flags, const void *code) {
    on_target_map(id_of(data), count, host, device, bytes, flags, code);
}

#define SUBSCRIBE_TO_EITHER(event) (void)((emi && SUBSCRIBE(event##_emi)) || SUBSCRIBE(event))

void ompt_subscribe_to_devices(void) {
    const char *choice = getenv("WEFT_OMPT_EMI");
    bool emi = !choice || choice[0] != '0';
    SUBSCRIBE_TO_EITHER(target);
    SUBSCRIBE_TO_EITHER(target_data_op);
    SUBSCRIBE_TO_EITHER(target_submit);
    SUBSCRIBE_TO_EITHER(target_map);
    ompt_subscribe_to_device_life();
}
