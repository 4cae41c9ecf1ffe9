/* The ABI of Kokkos Tools, which has not changed from Kokkos 3.4 to 4.6. A test
 * holds these layouts against Kokkos's own header. */
#ifndef WEFT_KOKKOS_TOOLS_H
#define WEFT_KOKKOS_TOOLS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Text in a field of this size need not end in a zero: Kokkos fills one byte less. */
enum { KOKKOS_TEXT = 64 };

struct kokkos_space {
    char name[KOKKOS_TEXT];
};

struct kokkos_settings {
    bool global_fencing;
    bool unused[255];
};

struct kokkos_actions {
    void (*fence)(uint32_t device);
    void (*unused[31])(void);
};

enum kokkos_type { KOKKOS_DOUBLE, KOKKOS_INT64, KOKKOS_STRING };
enum kokkos_domain { KOKKOS_SET, KOKKOS_RANGE, KOKKOS_UNBOUNDED };

union kokkos_scalar {
    uint64_t bits; /* of an integer or a double */
    char text[KOKKOS_TEXT];
};

struct kokkos_variable {
    enum kokkos_type type;
    unsigned category;
    enum kokkos_domain domain;
    union {
        struct {
            size_t count;
            const void *values; /* of 8 bytes each or, if they are strings, KOKKOS_TEXT */
        } set;
        struct {
            union kokkos_scalar lower, upper, step;
            bool open_lower, open_upper;
        } range;
    };
    void *tool_data;
};

struct kokkos_value {
    size_t type_id;
    union kokkos_scalar scalar;
    struct kokkos_variable *variable; /* may be NULL */
};

struct kokkos_goal {
    size_t type_id;
    unsigned direction;
};

/* Each entry point, less the prefix kokkosp_, with its parameters. */
#define KOKKOS_ENTRY_POINTS(X)                                                                                         \
    X(init_library, int position, uint64_t version, uint32_t device_count, void *devices)                              \
    X(finalize_library, void)                                                                                          \
    X(request_tool_settings, uint32_t count, struct kokkos_settings *settings)                                         \
    X(provide_tool_programming_interface, uint32_t count, struct kokkos_actions actions)                               \
    X(parse_args, int count, char **arguments)                                                                         \
    X(print_help, char *program)                                                                                       \
    X(declare_metadata, const char *key, const char *value)                                                            \
    X(begin_parallel_for, const char *name, uint32_t device, uint64_t *id)                                             \
    X(begin_parallel_reduce, const char *name, uint32_t device, uint64_t *id)                                          \
    X(begin_parallel_scan, const char *name, uint32_t device, uint64_t *id)                                            \
    X(begin_fence, const char *name, uint32_t device, uint64_t *id)                                                    \
    X(end_parallel_for, uint64_t id)                                                                                   \
    X(end_parallel_reduce, uint64_t id)                                                                                \
    X(end_parallel_scan, uint64_t id)                                                                                  \
    X(end_fence, uint64_t id)                                                                                          \
    X(push_profile_region, const char *name)                                                                           \
    X(pop_profile_region, void)                                                                                        \
    X(create_profile_section, const char *name, uint32_t *id)                                                          \
    X(start_profile_section, uint32_t id)                                                                              \
    X(stop_profile_section, uint32_t id)                                                                               \
    X(destroy_profile_section, uint32_t id)                                                                            \
    X(profile_event, const char *name)                                                                                 \
    X(allocate_data, struct kokkos_space space, const char *label, const void *block, uint64_t bytes)                  \
    X(deallocate_data, struct kokkos_space space, const char *label, const void *block, uint64_t bytes)                \
    X(begin_deep_copy, struct kokkos_space dst_space, const char *dst_label, const void *dst,                          \
      struct kokkos_space src_space, const char *src_label, const void *src, uint64_t bytes)                           \
    X(end_deep_copy, void)                                                                                             \
    X(dual_view_sync, const char *label, const void *block, bool to_device)                                            \
    X(dual_view_modify, const char *label, const void *block, bool on_device)                                          \
    X(declare_input_type, const char *name, size_t type_id, struct kokkos_variable *variable)                          \
    X(declare_output_type, const char *name, size_t type_id, struct kokkos_variable *variable)                         \
    X(begin_context, size_t context)                                                                                   \
    X(end_context, size_t context, struct kokkos_value goal)                                                           \
    X(request_values, size_t context, size_t input_count, const struct kokkos_value *inputs, size_t output_count,      \
      struct kokkos_value *outputs)                                                                                    \
    X(declare_optimization_goal, size_t context, struct kokkos_goal goal)

#endif
