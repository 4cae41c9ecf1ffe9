/* What the probe uses of NVTX's interface for tools, which is the same in versions 2 and 3.
 * testdata/layouts.c holds it against NVIDIA's header. */
#ifndef WEFT_NVTX_ABI_H
#define WEFT_NVTX_ABI_H

#include <stddef.h>
#include <stdint.h>

/* The tool makes the handles of domains and of registered strings. */
struct nvtx_name;

enum nvtx_message_type { NVTX_NARROW = 1, NVTX_WIDE, NVTX_REGISTERED };

struct nvtx_attributes {
    uint16_t version, size;
    uint32_t category;
    int32_t color_type;
    uint32_t color;
    int32_t payload_type, reserved;
    uint64_t payload;
    int32_t message_type;
    union {
        const char *narrow;
        const wchar_t *wide;
        const struct nvtx_name *registered;
    } message;
};

/* A module is a table of slots, which the tool fills with its functions. */
enum nvtx_module { NVTX_CORE = 1, NVTX_DOMAINS = 5 };

enum nvtx_core_slot {
    NVTX_MARK_EX = 1,
    NVTX_MARK_A,
    NVTX_MARK_W,
    NVTX_START_EX,
    NVTX_START_A,
    NVTX_START_W,
    NVTX_END,
    NVTX_PUSH_EX,
    NVTX_PUSH_A,
    NVTX_PUSH_W,
    NVTX_POP,
    NVTX_NAME_CATEGORY_A,
    NVTX_NAME_CATEGORY_W,
    NVTX_NAME_THREAD_A,
    NVTX_NAME_THREAD_W,
};

enum nvtx_domain_slot {
    NVTX_DOMAIN_MARK = 1,
    NVTX_DOMAIN_START,
    NVTX_DOMAIN_END,
    NVTX_DOMAIN_PUSH,
    NVTX_DOMAIN_POP,
    NVTX_DOMAIN_NAME_CATEGORY_A = 8,
    NVTX_DOMAIN_NAME_CATEGORY_W,
    NVTX_REGISTER_STRING_A,
    NVTX_REGISTER_STRING_W,
    NVTX_CREATE_DOMAIN_A,
    NVTX_CREATE_DOMAIN_W,
};

typedef void (*nvtx_function)(void);

/* The export table with the number NVTX_CALLBACKS. */
enum { NVTX_CALLBACKS = 1 };
struct nvtx_callbacks {
    size_t size;
    int (*get_slots)(enum nvtx_module module, nvtx_function ***slots, unsigned *count);
};

typedef const void *nvtx_get_export_table(uint32_t number);

/* An extension announces itself to the tool, and has slots of its own. */
struct nvtx_segment {
    size_t id, count;
    nvtx_function *slots;
};

struct nvtx_extension {
    uint16_t version, size, id, layout;
    size_t segment_count;
    struct nvtx_segment *segments;
};

/* The extension for structured payloads, and the one layout of its slots that is known. */
enum { NVTX_PAYLOADS = 2, NVTX_PAYLOADS_LAYOUT = 0x0104 };

enum nvtx_payload_slot {
    NVTX_PAYLOAD_MARK = 2,
    NVTX_PAYLOAD_PUSH,
    NVTX_PAYLOAD_POP,
    NVTX_PAYLOAD_START,
    NVTX_PAYLOAD_END,
};

/* Only the schema that a program has registered says what one holds. */
struct nvtx_payload;

/* What a push or a pop returns if it fails. */
enum { NVTX_NO_LEVEL = -1 };

#endif
