program consumer
  use onepass, only: tensor, wrap
  implicit none
  real, target :: x(3) = [1, 2, 3]
  type(tensor) :: a

  call wrap(a, x)
  a = 2*a + a*a
  if (any(x /= [3, 8, 15])) error stop 'wrong result'
end program consumer
