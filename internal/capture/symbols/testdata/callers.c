#include "include/sycl/queue.h"

volatile int work;

static inline __attribute__((always_inline)) void helper(void) {
    submit(); // helper
}

int main(void) {
    enqueue(); // direct
    work = 0;
    submit(); // through headers
    helper();
    not_inlined();
    return work - 2;
}
