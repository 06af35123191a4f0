!> Runs both forms of the scheme, and checks that they agree and conserve water.
program warm_rain
  use, intrinsic :: iso_fortran_env, only: int64
  use kessler
  implicit none
  integer, parameter :: columns = 1024, levels = 60, steps = 40
  type(atmosphere) :: fused, plain
  real(dp) :: before(columns), drift, difference
  integer(int64) :: start, middle, finish, rate
  integer :: step

  fused = humid_air(1, columns, levels)
  plain = fused
  before = column_water(fused)

  call system_clock(start, rate)
  do step = 1, steps
    call step_with_tensors(fused)
  end do
  call system_clock(middle)
  do step = 1, steps
    call step_with_arrays(plain)
  end do
  call system_clock(finish)

  drift = maxval(abs(column_water(fused)/before - 1))
  difference = maxval(abs(fused%fallen - plain%fallen))/maxval(plain%fallen)
  print '(a, f8.3, a)', 'tensors:      ', 1e3_dp*real(middle - start, dp)/real(rate*steps, dp), ' ms a step'
  print '(a, f8.3, a)', 'array syntax: ', 1e3_dp*real(finish - middle, dp)/real(rate*steps, dp), ' ms a step'
  print '(a, f8.3, a)', 'heaviest rain:', maxval(fused%fallen), ' mm'
  print '(a, es9.2, a, es9.2)', 'water drifts by', drift, '; the two differ by', difference
  if (.not. drift < 1e-13_dp) error stop 'water is not conserved'
  if (.not. difference < 1e-9_dp) error stop 'the two forms disagree'
end program warm_rain
