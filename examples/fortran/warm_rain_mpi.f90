!> Splits the columns over the ranks, and checks that each has the bits that it has without a split.
program warm_rain_mpi
  use kessler
  use mpi_f08
  implicit none
  integer, parameter :: columns = 1001, levels = 60, steps = 40
  type(atmosphere) :: mine, whole
  real(dp) :: water(columns)
  integer :: me, ranks, first, last, step
  logical :: same, all_same

  call mpi_init()
  call mpi_comm_rank(mpi_comm_world, me)
  call mpi_comm_size(mpi_comm_world, ranks)
  first = me*columns/ranks + 1
  last = (me + 1)*columns/ranks

  mine = humid_air(first, last, levels)
  whole = humid_air(1, columns, levels)
  do step = 1, steps
    call step_with_tensors(mine)
    call step_with_tensors(whole)
  end do

  water = column_water(whole)
  same = all(column_water(mine) == water(first:last))
  same = same .and. all(mine%t == whole%t(first:last, :)) .and. all(mine%qv == whole%qv(first:last, :)) &
         .and. all(mine%qc == whole%qc(first:last, :)) .and. all(mine%qr == whole%qr(first:last, :)) &
         .and. all(mine%fallen == whole%fallen(first:last))
  call mpi_allreduce(same, all_same, 1, mpi_logical, mpi_land, mpi_comm_world)
  if (me == 0) print '(i0, a, l1)', ranks, ' ranks give the same bits for each column: ', all_same
  call mpi_finalize()
  if (.not. all_same) error stop 1
end program warm_rain_mpi
