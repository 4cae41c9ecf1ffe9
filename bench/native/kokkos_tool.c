/* A Kokkos tool that does nothing or, with -DTIMED, only reads the clock at each
 * begin and end. No tool that times kernels by the system's clock can do less. */
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

static uint64_t now(void) {
    struct timespec time = {0};
#ifdef TIMED
    clock_gettime(CLOCK_MONOTONIC, &time);
#endif
    return (uint64_t)time.tv_nsec;
}

void kokkosp_request_tool_settings(uint32_t count, bool *global_fencing) { *global_fencing = count == 0; }

void kokkosp_begin_parallel_for(const char *name, uint32_t device, uint64_t *id) {
    (void)name, (void)device;
    *id = now();
}

void kokkosp_end_parallel_for(uint64_t id) {
    (void)id;
    now();
}
