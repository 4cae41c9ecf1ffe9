! As exchange.c, in the binding that a macro chooses.
program exchange
#if defined(F08)
    use mpi_f08
    implicit none
    type(MPI_Request) :: request
    type(MPI_File) :: file
#else
#if defined(MODULE)
    use mpi
    implicit none
#else
    implicit none
    include 'mpif.h'
#endif
    integer :: request, file
#endif
    integer :: rank, other, sent, back, total, round
    integer :: e(1) ! with a scalar, gfortran gives no line to a call whose arguments are all variables
    integer, asynchronous, volatile :: got

    call MPI_Init(e(1)) ! MPI_Init
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, e(1))
    other = 1 - rank
    sent = rank + 10
    do round = 1, 3
        call MPI_Irecv(got, 1, MPI_INTEGER, other, 7, MPI_COMM_WORLD, request, e(1)) ! MPI_Irecv
        call MPI_Send(sent, 1, MPI_INTEGER, other, 7, MPI_COMM_WORLD, e(1)) ! MPI_Send
        call MPI_Wait(request, MPI_STATUS_IGNORE, e(1)) ! MPI_Wait
    end do
    call MPI_Sendrecv(got, 1, MPI_INTEGER, other, 8, back, 1, MPI_INTEGER, other, 8, MPI_COMM_WORLD, MPI_STATUS_IGNORE, e(1)) ! MPI_Sendrecv
    call MPI_Allreduce(back, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, e(1)) ! MPI_Allreduce
    call MPI_File_open(MPI_COMM_WORLD, 'scratch', MPI_MODE_CREATE + MPI_MODE_WRONLY, MPI_INFO_NULL, file, e(1)) ! MPI_File_open
    call MPI_File_close(file, e(1)) ! MPI_File_close
    call MPI_Barrier(MPI_COMM_WORLD, e(1)) ! MPI_Barrier
    if (rank == 0) print '(i0, 1x, i0, 1x, i0)', got, back, total
    call MPI_Finalize(e(1)) ! MPI_Finalize
end program
