/* The tuning interface. weft only watches: it changes no value. */
#include "tool.h"

#include <stdio.h>
#include <stdlib.h>

/* A value may come without its variable. It is then recorded both as bits and as
 * text, and the decoder picks by the declaration. */
static void emit_value(unsigned kind, size_t context, size_t type_id, const struct kokkos_variable *variable,
                       const void *scalar) {
    bool is_text = variable ? variable->type == KOKKOS_STRING : type_id != 0;
    uint64_t bits = 0;
    if (!variable || !is_text)
        memcpy(&bits, scalar, sizeof bits);
    kokkos_emit(kind, TEXTS(is_text ? kokkos_field(scalar) : kokkos_text("")),
                WEFT_ARGS(context, type_id, variable ? variable->type : UINT64_MAX, bits));
}

static void declare(unsigned kind, const char *name, size_t type_id, const struct kokkos_variable *variable) {
    if (!kokkos_records(TUNING) || !variable)
        return;
    size_t count = variable->domain == KOKKOS_SET && variable->set.values ? variable->set.count : 0;
    if (variable->domain == KOKKOS_RANGE)
        kokkos_emit(kind, TEXTS(kokkos_text(name)),
                    WEFT_ARGS(type_id, variable->type, variable->category, variable->domain, 0,
                              variable->range.lower.bits, variable->range.upper.bits, variable->range.step.bits,
                              variable->range.open_lower, variable->range.open_upper));
    else
        kokkos_emit(kind, TEXTS(kokkos_text(name)),
                    WEFT_ARGS(type_id, variable->type, variable->category, variable->domain, count));
    size_t stride = variable->type == KOKKOS_STRING ? KOKKOS_TEXT : sizeof(uint64_t);
    for (size_t i = 0; i < count; i++)
        emit_value(CANDIDATE, 0, type_id, variable, (const char *)variable->set.values + i * stride);
}

void kokkosp_declare_input_type(const char *name, size_t type_id, struct kokkos_variable *variable) {
    declare(INPUT_TYPE, name, type_id, variable);
    FORWARD(declare_input_type, name, type_id, variable);
}

void kokkosp_declare_output_type(const char *name, size_t type_id, struct kokkos_variable *variable) {
    declare(OUTPUT_TYPE, name, type_id, variable);
    FORWARD(declare_output_type, name, type_id, variable);
}

void kokkosp_begin_context(size_t context) {
    FORWARD(begin_context, context);
    if (kokkos_records(TUNING))
        weft_emit(CONTEXT_BEGIN, NULL, WEFT_ARGS(context));
}

void kokkosp_end_context(size_t context, struct kokkos_value goal) {
    if (kokkos_records(TUNING))
        emit_value(CONTEXT_END, context, goal.type_id, goal.variable, &goal.scalar);
    FORWARD(end_context, context, goal);
}

/* The user's tool goes first, so that the outputs are those that the program gets. */
static void request_values(size_t context, size_t input_count, const struct kokkos_value *inputs, size_t output_count,
                           struct kokkos_value *outputs) {
    FORWARD(request_values, context, input_count, inputs, output_count, outputs);
    if (!kokkos_records(TUNING))
        return;
    weft_emit(REQUEST, NULL, WEFT_ARGS(context, input_count, output_count));
    for (size_t i = 0; i < input_count; i++)
        emit_value(INPUT_VALUE, context, inputs[i].type_id, inputs[i].variable, &inputs[i].scalar);
    for (size_t i = 0; i < output_count; i++)
        emit_value(OUTPUT_VALUE, context, outputs[i].type_id, outputs[i].variable, &outputs[i].scalar);
}

static bool is_told_to_tune_itself(void) {
    bool told = getenv("KOKKOS_TUNE_INTERNALS");
    FILE *arguments = fopen("/proc/self/cmdline", "re"); /* Kokkos has taken its own out of argv */
    char *argument = NULL;
    size_t room = 0;
    while (arguments && !told && getdelim(&argument, &room, '\0', arguments) > 0)
        told = strstr(argument, "-kokkos-tune-internals");
    free(argument);
    if (arguments)
        fclose(arguments);
    return told;
}

/* A Kokkos that is told to tune its own kernels does so only if the tool has this
 * entry point, and then launches them differently. So it is there only if that
 * changes nothing. The loader asks this when Kokkos looks the symbol up. */
static __attribute__((used)) __typeof__(request_values) *choose_request_values(void) {
    kokkos_configure();
    kokkos_open_next(0);
    if (kokkos_tool.next.request_values || (kokkos_records(TUNING) && !is_told_to_tune_itself()))
        return request_values;
    if (kokkos_records(TUNING))
        weft_emit(REQUESTS_HIDDEN, NULL, 0, NULL);
    return NULL;
}
__typeof__(request_values) kokkosp_request_values __attribute__((ifunc("choose_request_values")));

void kokkosp_declare_optimization_goal(size_t context, struct kokkos_goal goal) {
    if (kokkos_records(TUNING))
        weft_emit(GOAL, NULL, WEFT_ARGS(context, goal.type_id, goal.direction));
    FORWARD(declare_optimization_goal, context, goal);
}
