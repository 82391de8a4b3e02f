! Rank 0 sleeps for 12 s while the other spins in a barrier.
program job
  use mpi
  implicit none
  integer :: rank, error

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  if (rank == 0) call sleep(12)
  call MPI_Barrier(MPI_COMM_WORLD, error)
  call MPI_Finalize(error)
end program job
