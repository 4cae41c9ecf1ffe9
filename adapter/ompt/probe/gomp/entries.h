/* The entry points of libgomp that weft interposes. Any other is bound by the loader
 * as if weft were not there. A test holds this list against the real library.
 *
 * A row is X(name, version, route, tracer, variant):
 *   route    how preload/entries.c finds the runtime that the call was meant for
 *   tracer   the function that records it, which also gives its signature
 *   variant  what tells it from the others that share that function
 */
#ifndef WEFT_GOMP_ENTRIES_H
#define WEFT_GOMP_ENTRIES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef unsigned long long ull;
typedef void gomp_body_t(void *data);
typedef void gomp_copy_t(void *to, void *from);

/* Schedules have libgomp's numbers. The other variants are weft's own. */
enum { SCHEDULE_RUNTIME, SCHEDULE_STATIC, SCHEDULE_DYNAMIC, SCHEDULE_GUIDED, SCHEDULE_NONMONOTONIC_RUNTIME };
enum { PLAIN, NOWAIT, OF_ATOMIC, OF_CRITICAL, OF_ORDERED, SIMPLE, NESTABLE };
enum { WARNING = 1, FATAL = 2, ENTER_DATA, UPDATE };

/* The loops of one index type. Its name is the prefix: GOMP_loop or GOMP_loop_ull. */
#define GOMP_LOOP(X, prefix, schedule, version, start, variant) \
    X(prefix##_##schedule##_start, version, OPENS, start, variant) \
    X(prefix##_##schedule##_next, version, NEXT, loop_next, PLAIN)

#define GOMP_LOOPS(X, prefix, version, chunked, at_run_time, general) \
    GOMP_LOOP(X, prefix, static, version, chunked, SCHEDULE_STATIC) \
    GOMP_LOOP(X, prefix, dynamic, version, chunked, SCHEDULE_DYNAMIC) \
    GOMP_LOOP(X, prefix, guided, version, chunked, SCHEDULE_GUIDED) \
    GOMP_LOOP(X, prefix, runtime, version, at_run_time, SCHEDULE_RUNTIME) \
    GOMP_LOOP(X, prefix, ordered_static, version, chunked, SCHEDULE_STATIC) \
    GOMP_LOOP(X, prefix, ordered_dynamic, version, chunked, SCHEDULE_DYNAMIC) \
    GOMP_LOOP(X, prefix, ordered_guided, version, chunked, SCHEDULE_GUIDED) \
    GOMP_LOOP(X, prefix, ordered_runtime, version, at_run_time, SCHEDULE_RUNTIME) \
    GOMP_LOOP(X, prefix, nonmonotonic_dynamic, GOMP_4.5, chunked, SCHEDULE_DYNAMIC) \
    GOMP_LOOP(X, prefix, nonmonotonic_guided, GOMP_4.5, chunked, SCHEDULE_GUIDED) \
    GOMP_LOOP(X, prefix, nonmonotonic_runtime, GOMP_5.0, at_run_time, SCHEDULE_RUNTIME) \
    GOMP_LOOP(X, prefix, maybe_nonmonotonic_runtime, GOMP_5.0, at_run_time, SCHEDULE_RUNTIME) \
    X(prefix##_start, GOMP_5.0, OPENS, general, PLAIN) \
    X(prefix##_ordered_start, GOMP_5.0, OPENS, general, PLAIN) \
    X(prefix##_doacross_static_start, GOMP_4.5, DOACROSS, doacross_chunked, SCHEDULE_STATIC) \
    X(prefix##_doacross_dynamic_start, GOMP_4.5, DOACROSS, doacross_chunked, SCHEDULE_DYNAMIC) \
    X(prefix##_doacross_guided_start, GOMP_4.5, DOACROSS, doacross_chunked, SCHEDULE_GUIDED) \
    X(prefix##_doacross_runtime_start, GOMP_4.5, DOACROSS, doacross_runtime, SCHEDULE_RUNTIME) \
    X(prefix##_doacross_start, GOMP_5.0, DOACROSS, doacross_general, PLAIN)

/* Fortran's have an underscore. Those of version OMP_1.0 are for programs older than gcc 4.4. */
#define GOMP_LOCKS(X, lock, variant) \
    X(omp_init_##lock, OMP_3.0, BY_IMPORTER, lock_init, variant) \
    X(omp_destroy_##lock, OMP_3.0, BY_IMPORTER, lock_destroy, variant) \
    X(omp_set_##lock, OMP_3.0, BY_IMPORTER, lock_set, variant) \
    X(omp_unset_##lock, OMP_3.0, BY_IMPORTER, lock_unset, variant) \
    X(omp_test_##lock, OMP_3.0, BY_IMPORTER, lock_test, variant)

/* What the compiler calls for a directive. */
#define GOMP_DIRECTIVES(X) \
    X(GOMP_parallel, GOMP_4.0, OUTLINED, parallel, PLAIN) \
    X(GOMP_parallel_reductions, GOMP_5.0, OUTLINED, parallel_reductions, PLAIN) \
    X(GOMP_parallel_sections, GOMP_4.0, COMBINED, parallel_sections, PLAIN) \
    X(GOMP_parallel_loop_static, GOMP_4.0, COMBINED, parallel_chunked, SCHEDULE_STATIC) \
    X(GOMP_parallel_loop_dynamic, GOMP_4.0, COMBINED, parallel_chunked, SCHEDULE_DYNAMIC) \
    X(GOMP_parallel_loop_guided, GOMP_4.0, COMBINED, parallel_chunked, SCHEDULE_GUIDED) \
    X(GOMP_parallel_loop_runtime, GOMP_4.0, COMBINED, parallel_runtime, SCHEDULE_RUNTIME) \
    X(GOMP_parallel_loop_nonmonotonic_dynamic, GOMP_4.5, COMBINED, parallel_chunked, SCHEDULE_DYNAMIC) \
    X(GOMP_parallel_loop_nonmonotonic_guided, GOMP_4.5, COMBINED, parallel_chunked, SCHEDULE_GUIDED) \
    X(GOMP_parallel_loop_nonmonotonic_runtime, GOMP_5.0, COMBINED, parallel_runtime, SCHEDULE_RUNTIME) \
    X(GOMP_parallel_loop_maybe_nonmonotonic_runtime, GOMP_5.0, COMBINED, parallel_runtime, SCHEDULE_RUNTIME) \
    X(GOMP_parallel_start, GOMP_1.0, SPLIT, split_parallel, PLAIN) \
    X(GOMP_parallel_sections_start, GOMP_1.0, SPLIT_COMBINED, split_sections, PLAIN) \
    X(GOMP_parallel_loop_static_start, GOMP_1.0, SPLIT_COMBINED, split_chunked, SCHEDULE_STATIC) \
    X(GOMP_parallel_loop_dynamic_start, GOMP_1.0, SPLIT_COMBINED, split_chunked, SCHEDULE_DYNAMIC) \
    X(GOMP_parallel_loop_guided_start, GOMP_1.0, SPLIT_COMBINED, split_chunked, SCHEDULE_GUIDED) \
    X(GOMP_parallel_loop_runtime_start, GOMP_1.0, SPLIT_COMBINED, split_runtime, SCHEDULE_RUNTIME) \
    X(GOMP_parallel_end, GOMP_1.0, CLOSES, split_end, PLAIN) \
    X(GOMP_teams_reg, GOMP_5.0, OUTLINED, teams, PLAIN) \
    X(GOMP_teams4, GOMP_5.1, BY_CALLER, target_teams, PLAIN) \
    GOMP_LOOPS(X, GOMP_loop, GOMP_1.0, loop_chunked, loop_runtime, loop_general) \
    GOMP_LOOPS(X, GOMP_loop_ull, GOMP_2.0, ull_chunked, ull_runtime, ull_general) \
    X(GOMP_loop_end, GOMP_1.0, CLOSES, work_end, PLAIN) \
    X(GOMP_loop_end_nowait, GOMP_1.0, CLOSES, work_end, NOWAIT) \
    X(GOMP_loop_end_cancel, GOMP_4.0, CLOSES, work_end_cancellable, PLAIN) \
    X(GOMP_doacross_post, GOMP_4.5, BY_CALLER, doacross_post, PLAIN) \
    X(GOMP_doacross_ull_post, GOMP_4.5, BY_CALLER, doacross_post, PLAIN) \
    X(GOMP_doacross_wait, GOMP_4.5, VARIADIC, doacross_wait, PLAIN) \
    X(GOMP_doacross_ull_wait, GOMP_4.5, VARIADIC, doacross_wait, PLAIN) \
    X(GOMP_sections_start, GOMP_1.0, OPENS, sections, PLAIN) \
    X(GOMP_sections2_start, GOMP_5.0, OPENS, sections_general, PLAIN) \
    X(GOMP_sections_next, GOMP_1.0, BY_CALLER, sections_next, PLAIN) \
    X(GOMP_sections_end, GOMP_1.0, CLOSES, work_end, PLAIN) \
    X(GOMP_sections_end_nowait, GOMP_1.0, CLOSES, work_end, NOWAIT) \
    X(GOMP_sections_end_cancel, GOMP_4.0, CLOSES, work_end_cancellable, PLAIN) \
    X(GOMP_single_start, GOMP_1.0, BY_CALLER, single, PLAIN) \
    X(GOMP_single_copy_start, GOMP_1.0, BY_CALLER, single_copy, PLAIN) \
    X(GOMP_single_copy_end, GOMP_1.0, BY_IMPORTER, single_copy_end, PLAIN) \
    X(GOMP_scope_start, GOMP_5.1, BY_CALLER, scope, PLAIN) \
    X(GOMP_workshare_task_reduction_unregister, GOMP_5.0, BY_IMPORTER, reduction_end, PLAIN) \
    X(GOMP_barrier, GOMP_1.0, BY_IMPORTER, barrier, PLAIN) \
    X(GOMP_barrier_cancel, GOMP_4.0, BY_IMPORTER, barrier_cancellable, PLAIN) \
    X(GOMP_cancel, GOMP_4.0, BY_IMPORTER, cancel, PLAIN) \
    X(GOMP_cancellation_point, GOMP_4.0, BY_IMPORTER, cancellation_point, PLAIN) \
    X(GOMP_critical_start, GOMP_1.0, OPENS, mutex_start, OF_CRITICAL) \
    X(GOMP_critical_end, GOMP_1.0, CLOSES, mutex_end, OF_CRITICAL) \
    X(GOMP_critical_name_start, GOMP_1.0, OPENS, named_start, PLAIN) \
    X(GOMP_critical_name_end, GOMP_1.0, CLOSES, named_end, PLAIN) \
    X(GOMP_atomic_start, GOMP_1.0, OPENS, mutex_start, OF_ATOMIC) \
    X(GOMP_atomic_end, GOMP_1.0, CLOSES, mutex_end, OF_ATOMIC) \
    X(GOMP_ordered_start, GOMP_1.0, OPENS, mutex_start, OF_ORDERED) \
    X(GOMP_ordered_end, GOMP_1.0, CLOSES, mutex_end, OF_ORDERED) \
    X(GOMP_task, GOMP_2.0, TASK, task, PLAIN) \
    X(GOMP_taskloop, GOMP_4.5, BY_BODY, taskloop, PLAIN) \
    X(GOMP_taskloop_ull, GOMP_4.5, BY_BODY, taskloop_ull, PLAIN) \
    X(GOMP_taskwait, GOMP_2.0, BY_IMPORTER, taskwait, PLAIN) \
    X(GOMP_taskwait_depend, GOMP_5.0, BY_CALLER, taskwait_depend, PLAIN) \
    X(GOMP_taskgroup_start, GOMP_4.0, OPENS, taskgroup_start, PLAIN) \
    X(GOMP_taskgroup_end, GOMP_4.0, CLOSES, taskgroup_end, PLAIN) \
    X(GOMP_target, GOMP_4.0, BY_BODY, old_target, PLAIN) \
    X(GOMP_target_ext, GOMP_4.5, BY_BODY, target, PLAIN) \
    X(GOMP_target_data, GOMP_4.0, OPENS, old_target_data, ENTER_DATA) \
    X(GOMP_target_data_ext, GOMP_4.5, OPENS, target_data, PLAIN) \
    X(GOMP_target_end_data, GOMP_4.0, CLOSES, target_end_data, PLAIN) \
    X(GOMP_target_update, GOMP_4.0, BY_IMPORTER, old_target_data, UPDATE) \
    X(GOMP_target_update_ext, GOMP_4.5, BY_IMPORTER, target_move, UPDATE) \
    X(GOMP_target_enter_exit_data, GOMP_4.5, BY_IMPORTER, target_move, ENTER_DATA) \
    X(GOMP_warning, GOMP_5.1, BY_IMPORTER, error, WARNING) \
    X(GOMP_error, GOMP_5.1, BY_IMPORTER, error, FATAL)

/* What programs call by name. */
#define GOMP_ROUTINES(X) \
    GOMP_LOCKS(X, lock, SIMPLE) \
    GOMP_LOCKS(X, lock_, SIMPLE) \
    GOMP_LOCKS(X, nest_lock, NESTABLE) \
    GOMP_LOCKS(X, nest_lock_, NESTABLE) \
    X(omp_fulfill_event, OMP_5.0.1, BY_IMPORTER, fulfill, PLAIN) \
    X(omp_fulfill_event_, OMP_5.0.1, BY_IMPORTER, fulfill, PLAIN)

/* These can shut libomp's tool down, so they are interposed for clang's programs too. */
#define GOMP_PAUSES(X) \
    X(omp_pause_resource, OMP_5.0, PAUSES, pause, PLAIN) \
    X(omp_pause_resource_, OMP_5.0, PAUSES, pause, PLAIN) \
    X(omp_pause_resource_all, OMP_5.0, PAUSES, pause, PLAIN) \
    X(omp_pause_resource_all_, OMP_5.0, PAUSES, pause, PLAIN)

#define GOMP_ENTRIES(X) GOMP_DIRECTIVES(X) GOMP_ROUTINES(X) GOMP_PAUSES(X)

#endif
