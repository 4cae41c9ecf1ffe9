module waves
contains
  real function height(n)
    integer, intent(in) :: n
    integer :: i
    height = 0
    do i = 1, n
      height = height + sin(real(i))
    end do
  end function
end module

program sea
  use waves
  print *, height(command_argument_count())
end program
