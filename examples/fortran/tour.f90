program tour
  use, intrinsic :: iso_fortran_env, only: int8, real32, real64
  use onepass
  implicit none
  integer, parameter :: nx = 4, nz = 3
  real(real64), target :: t(nx, nz), q(nx, nz)
  real(real64) :: es(nx, nz), total
  type(tensor) :: a, b, c

  t = 2
  q = 4
  call wrap(a, t)  ! no copy; sections such as t(1:nx:2, nz:1:-1) too
  call wrap(b, q)
  c = 2_int8*a*b*0.5_real32  ! c owns its result
  es = merge(611.2_real64*exp(a/b), 0.0_real64, a > 0 .and. b > 0)  ! one pass, into the array
  b = b - 0.1_real64*a**2  ! writes into q
  total = sum(a*b)
  c = matmul(transpose(a), b)
  print '(a)', to_string(c)

  if (abs(total - sum(t*q)) > 1e-12_real64) error stop 'the sum is wrong'
  if (any(abs(es - 611.2_real64*exp(0.5_real64)) > 1e-12_real64)) error stop 'es is wrong'
  if (any(abs(c - matmul(transpose(t), q)) > 1e-12_real64)) error stop 'the product is wrong'
end program tour
