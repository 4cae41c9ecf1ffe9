/* Each construct a known number of times, on two threads. */
#include <omp.h>
#include <stdio.h>

static volatile int work;
static long double wide; /* no instruction updates this atomically */

static void worksharing(void) {
#pragma omp for schedule(static) // static
    for (int i = 0; i < 100; i++)
        work = i;
#pragma omp for schedule(dynamic, 10) // dynamic
    for (int i = 0; i < 100; i++)
        work = i;
#pragma omp for schedule(dynamic) ordered
    for (int i = 0; i < 6; i++) {
#pragma omp ordered
        work = i;
    }
#pragma omp sections
    {
#pragma omp section
        work = 1;
#pragma omp section
        work = 2;
    }
#pragma omp single
    work = 3;
#pragma omp masked
    work = 4;
#pragma omp flush
#pragma omp barrier
}

static void exclusion(omp_lock_t *first, omp_lock_t *second, omp_nest_lock_t *nest) {
    for (int i = 0; i < 5; i++) {
#pragma omp critical // critical
        work++;
    }
#pragma omp atomic
    wide += 1;
    omp_set_lock(first);
    omp_set_lock(second);
    omp_unset_lock(first); /* not in the order of a stack */
    omp_unset_lock(second);
    omp_set_nest_lock(nest);
    omp_set_nest_lock(nest);
    omp_unset_nest_lock(nest);
    omp_unset_nest_lock(nest);
#pragma omp barrier
    if (omp_get_thread_num() == 0)
        omp_set_lock(first);
#pragma omp barrier
    if (omp_get_thread_num() == 1)
        work = omp_test_lock(first); /* fails */
#pragma omp barrier
    if (omp_get_thread_num() == 0)
        omp_unset_lock(first);
}

static void tasks(void) {
    for (int i = 0; i < 10; i++) {
#pragma omp task // tied
        work = i;
    }
#pragma omp taskwait
#pragma omp taskgroup
    {
#pragma omp task untied // untied
        {
#pragma omp taskyield
            work = 5;
#pragma omp taskyield
        }
#pragma omp task if (0) // undeferred
        work = 6;
    }
}

int main(void) {
    omp_lock_t first, second;
    omp_nest_lock_t nest;
    omp_init_lock(&first);
    omp_init_lock(&second);
    omp_init_nest_lock(&nest);
#pragma omp parallel num_threads(2)
    {
        worksharing();
        exclusion(&first, &second, &nest);
        tasks();
    }
    omp_destroy_lock(&first);
    omp_destroy_lock(&second);
    omp_destroy_nest_lock(&nest);
#ifdef __clang__
    omp_control_tool(64, 7, NULL);
#endif
    printf("%.0Lf\n", wide);
    return 0;
}
