module physics
contains
  subroutine advance(total)
    integer :: total
    !$omp parallel num_threads(2) reduction(+:total) ! region
    total = total + 1
    !$omp end parallel
  end subroutine
end module

program main
  use physics
  integer :: i, total = 0
  do i = 1, 10
    call advance(total)
  end do
  print '(I0)', total
end program
