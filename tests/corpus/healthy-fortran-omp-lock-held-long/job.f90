program tally
  use omp_lib
  integer(omp_lock_kind) :: lock
  integer :: i, total
  total = 0
  call omp_init_lock(lock)
  !$omp parallel do num_threads(2)
  do i = 1, 100
    call omp_set_lock(lock)
    if (i == 42) call sleep(12)
    total = total + i
    call omp_unset_lock(lock)
  end do
  print *, total
end program
