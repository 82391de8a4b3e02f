program restart
  use mpi
  implicit none
  integer :: rank, handle, error, particles
  real(8) :: positions(1000)
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  particles = merge(1000, 0, rank == 0)
  call MPI_File_open(MPI_COMM_WORLD, "checkpoint", MPI_MODE_RDONLY, MPI_INFO_NULL, handle, error)
  if (particles == 0) call sleep(10)
  call MPI_File_read_all(handle, positions, particles, MPI_REAL8, MPI_STATUS_IGNORE, error)
  call MPI_File_close(handle, error)
  call MPI_Finalize(error)
end program
