program constructs
  use omp_lib
  integer :: i, total = 0
  integer(omp_lock_kind) :: lock
  call omp_init_lock(lock)
  !$omp parallel num_threads(2)
  !$omp do schedule(dynamic, 10)
  do i = 1, 100
    !$omp critical
    total = total + 1
    !$omp end critical
  end do
  !$omp single
  do i = 1, 7
    !$omp task
    call omp_set_lock(lock)
    total = total + 1
    call omp_unset_lock(lock)
    !$omp end task
  end do
  !$omp taskwait
  !$omp end single
  !$omp end parallel
  call omp_destroy_lock(lock)
  print '(I0)', total
end program
