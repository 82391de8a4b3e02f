! Rank 2 of 3 skips a barrier, and waits in MPI_Finalize for the ranks that are in it.
program job
  implicit none
  include 'mpif.h'
  integer :: rank, error

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  if (rank /= 2) call MPI_Barrier(MPI_COMM_WORLD, error)
  call MPI_Finalize(error)
end program job
