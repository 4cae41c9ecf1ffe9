/* What the program itself annotates: regions, sections and marks. */
#include "tool.h"

void kokkosp_push_profile_region(const char *name) {
    FENCE_FOR(kokkos_tool.next.push_profile_region);
    FORWARD(push_profile_region, name);
    if (kokkos_records(REGIONS))
        kokkos_emit(PUSH, TEXTS(kokkos_text(name)), 0, NULL);
}

void kokkosp_pop_profile_region(void) {
    FENCE_FOR(kokkos_tool.next.pop_profile_region);
    if (kokkos_records(REGIONS))
        weft_emit(POP, NULL, 0, NULL);
    FORWARD(pop_profile_region);
}

void kokkosp_create_profile_section(const char *name, uint32_t *id) {
    static _Atomic uint32_t last_section;
    FORWARD(create_profile_section, name, id);
    if (kokkos_self.nested)
        return;
    if (kokkos_tool.chained)
        *id = kokkos_new_handle(kokkos_tool.next.create_profile_section ? *id : 0);
    else
        *id = atomic_fetch_add_explicit(&last_section, 1, memory_order_relaxed) + 1;
    if (kokkos_records(SECTIONS))
        kokkos_emit(SECTION_CREATE, TEXTS(kokkos_text(name)), WEFT_ARGS(*id));
}

static uint32_t their_section(uint32_t id, bool release) {
    return kokkos_tool.chained && !kokkos_self.nested ? (uint32_t)kokkos_their_id(id, release) : id;
}

void kokkosp_start_profile_section(uint32_t id) {
    uint32_t theirs = their_section(id, false);
    FORWARD(start_profile_section, theirs);
    if (kokkos_records(SECTIONS))
        weft_emit(SECTION_START, NULL, WEFT_ARGS(id));
}

void kokkosp_stop_profile_section(uint32_t id) {
    if (kokkos_records(SECTIONS))
        weft_emit(SECTION_STOP, NULL, WEFT_ARGS(id));
    uint32_t theirs = their_section(id, false);
    FORWARD(stop_profile_section, theirs);
}

void kokkosp_destroy_profile_section(uint32_t id) {
    if (kokkos_records(SECTIONS))
        weft_emit(SECTION_DESTROY, NULL, WEFT_ARGS(id));
    uint32_t theirs = their_section(id, true);
    FORWARD(destroy_profile_section, theirs);
}

void kokkosp_profile_event(const char *name) {
    if (kokkos_records(MARKS))
        kokkos_emit(MARK, TEXTS(kokkos_text(name)), 0, NULL);
    FORWARD(profile_event, name);
}
