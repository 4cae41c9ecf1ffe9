/* The signatures of the tracers in entries.h. Each is a result type and then a pair of a
 * type and a name for each parameter; the macros at the end turn that into C. */
#ifndef WEFT_GOMP_SIGNATURES_H
#define WEFT_GOMP_SIGNATURES_H

#include "entries.h"

#define OF_REGION (gomp_body_t *, body), (void *, data), (unsigned, threads)
#define OF_RANGE(type) (type, start), (type, end), (type, step)
#define OF_CHUNK (void *, from), (void *, to) /* each a long or a ull */
#define OF_NEST (unsigned, dimensions), (const ull *, counts)
#define OF_REDUCTIONS (uintptr_t *, reductions), (void **, memory)
#define OF_TASK (gomp_body_t *, body), (void *, data), (gomp_copy_t *, copy), (long, size), (long, alignment)
#define OF_TASKLOOP OF_TASK, (unsigned, flags), (unsigned long, tasks), (int, priority)
#define OF_MAPS (size_t, count), (void **, addresses), (size_t *, sizes), (void *, kinds)

#define SIGNATURE_parallel void, OF_REGION, (unsigned, flags)
#define SIGNATURE_parallel_reductions unsigned, OF_REGION, (unsigned, flags)
#define SIGNATURE_parallel_sections void, OF_REGION, (unsigned, count), (unsigned, flags)
#define SIGNATURE_parallel_chunked void, OF_REGION, OF_RANGE(long), (long, chunk), (unsigned, flags)
#define SIGNATURE_parallel_runtime void, OF_REGION, OF_RANGE(long), (unsigned, flags)
#define SIGNATURE_split_parallel void, OF_REGION
#define SIGNATURE_split_sections void, OF_REGION, (unsigned, count)
#define SIGNATURE_split_chunked void, OF_REGION, OF_RANGE(long), (long, chunk)
#define SIGNATURE_split_runtime void, OF_REGION, OF_RANGE(long)
#define SIGNATURE_split_end void
#define SIGNATURE_teams void, (gomp_body_t *, body), (void *, data), (unsigned, teams), (unsigned, limit), (unsigned, flags)
#define SIGNATURE_target_teams bool, (unsigned, fewest), (unsigned, most), (unsigned, limit), (bool, first)
#define SIGNATURE_loop_chunked bool, OF_RANGE(long), (long, chunk), OF_CHUNK
#define SIGNATURE_loop_runtime bool, OF_RANGE(long), OF_CHUNK
#define SIGNATURE_loop_general bool, OF_RANGE(long), (long, schedule), (long, chunk), OF_CHUNK, OF_REDUCTIONS
#define SIGNATURE_ull_chunked bool, (bool, up), OF_RANGE(ull), (ull, chunk), OF_CHUNK
#define SIGNATURE_ull_runtime bool, (bool, up), OF_RANGE(ull), OF_CHUNK
#define SIGNATURE_ull_general bool, (bool, up), OF_RANGE(ull), (long, schedule), (ull, chunk), OF_CHUNK, OF_REDUCTIONS
#define SIGNATURE_doacross_chunked bool, OF_NEST, (ull, chunk), OF_CHUNK
#define SIGNATURE_doacross_runtime bool, OF_NEST, OF_CHUNK
#define SIGNATURE_doacross_general bool, OF_NEST, (long, schedule), (ull, chunk), OF_CHUNK, OF_REDUCTIONS
#define SIGNATURE_loop_next bool, OF_CHUNK
#define SIGNATURE_work_end void
#define SIGNATURE_work_end_cancellable bool
#define SIGNATURE_doacross_post void, (const ull *, iteration)
#define SIGNATURE_doacross_wait void, (const ull *, iteration), (unsigned, length) /* the real one is variadic */
#define SIGNATURE_sections unsigned, (unsigned, count)
#define SIGNATURE_sections_general unsigned, (unsigned, count), OF_REDUCTIONS
#define SIGNATURE_sections_next unsigned
#define SIGNATURE_single bool
#define SIGNATURE_single_copy void *
#define SIGNATURE_single_copy_end void, (void *, data)
#define SIGNATURE_scope void, (uintptr_t *, reductions)
#define SIGNATURE_reduction_end void, (bool, cancelled)
#define SIGNATURE_barrier void
#define SIGNATURE_barrier_cancellable bool
#define SIGNATURE_cancel bool, (int, construct), (bool, activate)
#define SIGNATURE_cancellation_point bool, (int, construct)
#define SIGNATURE_mutex_start void
#define SIGNATURE_mutex_end void
#define SIGNATURE_named_start void, (void *, name)
#define SIGNATURE_named_end void, (void *, name)
#define SIGNATURE_task void, OF_TASK, (bool, deferrable), (unsigned, flags), (void **, depend), (int, priority), (void **, event)
#define SIGNATURE_taskloop void, OF_TASKLOOP, OF_RANGE(long)
#define SIGNATURE_taskloop_ull void, OF_TASKLOOP, OF_RANGE(ull)
#define SIGNATURE_taskwait void
#define SIGNATURE_taskwait_depend void, (void **, depend)
#define SIGNATURE_taskgroup_start void
#define SIGNATURE_taskgroup_end void
#define SIGNATURE_old_target void, (int, device), (gomp_body_t *, body), (const void *, table), OF_MAPS
#define SIGNATURE_target void, (int, device), (gomp_body_t *, body), OF_MAPS, (unsigned, flags), (void **, depend), (void **, more)
#define SIGNATURE_old_target_data void, (int, device), (const void *, table), OF_MAPS
#define SIGNATURE_target_data void, (int, device), OF_MAPS
#define SIGNATURE_target_end_data void
#define SIGNATURE_target_move void, (int, device), OF_MAPS, (unsigned, flags), (void **, depend)
#define SIGNATURE_error void, (const char *, message), (size_t, length)
#define SIGNATURE_lock_init void, (void *, lock)
#define SIGNATURE_lock_destroy void, (void *, lock)
#define SIGNATURE_lock_set void, (void *, lock)
#define SIGNATURE_lock_unset void, (void *, lock)
#define SIGNATURE_lock_test int, (void *, lock)
#define SIGNATURE_fulfill void, (uintptr_t, event)
#define SIGNATURE_pause int, (uintptr_t, kind), (uintptr_t, device) /* values or, for Fortran, addresses */

/* clang-format off */
#define GOMP_TRACERS(X) \
    X(parallel) X(parallel_reductions) X(parallel_sections) X(parallel_chunked) X(parallel_runtime) \
    X(split_parallel) X(split_sections) X(split_chunked) X(split_runtime) X(split_end) X(teams) X(target_teams) \
    X(loop_chunked) X(loop_runtime) X(loop_general) X(ull_chunked) X(ull_runtime) X(ull_general) \
    X(doacross_chunked) X(doacross_runtime) X(doacross_general) X(doacross_post) X(doacross_wait) \
    X(loop_next) X(work_end) X(work_end_cancellable) X(sections) X(sections_general) X(sections_next) \
    X(single) X(single_copy) X(single_copy_end) X(scope) X(reduction_end) \
    X(barrier) X(barrier_cancellable) X(cancel) X(cancellation_point) X(error) X(pause) \
    X(mutex_start) X(mutex_end) X(named_start) X(named_end) \
    X(lock_init) X(lock_destroy) X(lock_set) X(lock_unset) X(lock_test) \
    X(task) X(taskloop) X(taskloop_ull) X(taskwait) X(taskwait_depend) X(taskgroup_start) X(taskgroup_end) X(fulfill) \
    X(old_target) X(target) X(old_target_data) X(target_data) X(target_end_data) X(target_move)
/* clang-format on */

/* EACH_PARAMETER(f, tracer) is ", f(type, name)" for each of up to 11 parameters. */
#define EACH_0(f, result)
#define EACH_1(f, result, pair) , f pair
#define EACH_2(f, result, pair, ...) , f pair EACH_1(f, result, __VA_ARGS__)
#define EACH_3(f, result, pair, ...) , f pair EACH_2(f, result, __VA_ARGS__)
#define EACH_4(f, result, pair, ...) , f pair EACH_3(f, result, __VA_ARGS__)
#define EACH_5(f, result, pair, ...) , f pair EACH_4(f, result, __VA_ARGS__)
#define EACH_6(f, result, pair, ...) , f pair EACH_5(f, result, __VA_ARGS__)
#define EACH_7(f, result, pair, ...) , f pair EACH_6(f, result, __VA_ARGS__)
#define EACH_8(f, result, pair, ...) , f pair EACH_7(f, result, __VA_ARGS__)
#define EACH_9(f, result, pair, ...) , f pair EACH_8(f, result, __VA_ARGS__)
#define EACH_10(f, result, pair, ...) , f pair EACH_9(f, result, __VA_ARGS__)
#define EACH_11(f, result, pair, ...) , f pair EACH_10(f, result, __VA_ARGS__)
#define THIRTEENTH(a, b, c, d, e, f, g, h, i, j, k, l, m, ...) m
#define EACH(f, ...) \
    THIRTEENTH(__VA_ARGS__, EACH_11, EACH_10, EACH_9, EACH_8, EACH_7, EACH_6, EACH_5, EACH_4, EACH_3, EACH_2, EACH_1, EACH_0, ) \
    (f, __VA_ARGS__)
#define EACH_PARAMETER(f, tracer) EACH(f, SIGNATURE_##tracer)

#define APPLY(f, ...) f(__VA_ARGS__)
#define HEAD(first, ...) first
#define TAIL(first, ...) __VA_ARGS__
#define DECLARED(type, name) type name
#define NAMED(type, name) name

#define RESULT(tracer) APPLY(HEAD, SIGNATURE_##tracer)
#define PARAMETERS(tracer) APPLY(TAIL, none EACH_PARAMETER(DECLARED, tracer))
#define ARGUMENTS(tracer) APPLY(TAIL, none EACH_PARAMETER(NAMED, tracer))

#endif
