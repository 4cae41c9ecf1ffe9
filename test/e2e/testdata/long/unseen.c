// One thread holds a lock and the other waits for it, and neither raises an event meanwhile.
#include <omp.h>
#include <unistd.h>

int main(void) {
    omp_lock_t lock;
    omp_init_lock(&lock);
#pragma omp parallel num_threads(2)
    {
        int holder = omp_get_thread_num() == 0;
        if (holder) omp_set_lock(&lock);
#pragma omp barrier
        if (holder)
            usleep(1000000);
        else
            omp_set_lock(&lock);
        omp_unset_lock(&lock);
    }
    return 0;
}
