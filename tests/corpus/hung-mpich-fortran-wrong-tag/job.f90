! Rank 1 receives with the wrong tag, while rank 0 waits in a synchronous send.
program job
  use mpi
  implicit none
  integer :: rank, error, step = 1

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  if (rank == 0) then
    call MPI_Ssend(step, 1, MPI_INTEGER, 1, 7, MPI_COMM_WORLD, error)
  else
    call MPI_Recv(step, 1, MPI_INTEGER, 0, 8, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
  end if
  call MPI_Finalize(error)
end program job
