/* Constructs that gcc and clang can both show, each a known number of times on two threads. */
#include <omp.h>
#include <stdio.h>

static volatile int work;
static int a, b;

static void loops(void) {
#pragma omp for schedule(dynamic, 10)
    for (int i = 0; i < 100; i++)
        work = i;
#pragma omp for schedule(dynamic, 5) nowait
    for (int i = 50; i > 0; i -= 2)
        work = i;
#pragma omp for schedule(dynamic) ordered
    for (int i = 0; i < 6; i++) {
#pragma omp ordered
        work = i;
    }
}

static void tasks(void) {
#pragma omp task depend(out : a)
    a = 1;
#pragma omp task depend(in : a) depend(mutexinoutset : b)
    b += a;
#pragma omp task depend(inout : b) if (0)
    b++;
#pragma omp taskwait depend(in : b)
#pragma omp taskgroup
    for (int i = 0; i < 3; i++) {
#pragma omp task
        work = i;
    }
#pragma omp taskloop num_tasks(4)
    for (int i = 0; i < 40; i++)
        work = i;
    omp_event_handle_t event = 0;
#pragma omp task detach(event)
    work = 1;
    omp_fulfill_event(event);
#pragma omp taskwait
}

static void locks(omp_lock_t *lock, omp_nest_lock_t *nest) {
#pragma omp critical
    work = 1;
#pragma omp critical(named)
    work = 2;
    omp_set_lock(lock);
    omp_unset_lock(lock);
    omp_set_nest_lock(nest);
    if (omp_test_nest_lock(nest))
        omp_unset_nest_lock(nest);
    omp_unset_nest_lock(nest);
}

int main(void) {
    omp_lock_t lock;
    omp_nest_lock_t nest;
    omp_init_lock(&lock);
    omp_init_nest_lock(&nest);
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2)
    {
        loops();
#pragma omp single
        tasks();
        locks(&lock, &nest);
#pragma omp barrier
#pragma omp parallel num_threads(2)
        work = 1;
    }
#pragma omp parallel for schedule(dynamic, 25) num_threads(2)
    for (int i = 0; i < 100; i++)
        work = i;
#pragma omp parallel sections num_threads(2)
    {
#pragma omp section
        work = 1;
#pragma omp section
        work = 2;
    }
#pragma omp parallel num_threads(1)
    work = 1;
#pragma omp teams num_teams(2)
    work = 1;
#pragma omp error at(execution) severity(warning) message("planned")
    omp_destroy_lock(&lock);
    omp_destroy_nest_lock(&nest);
    printf("%d\n", b);
    return 0;
}
