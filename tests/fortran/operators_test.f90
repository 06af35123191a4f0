!> Every operator, between tensors and scalars of every two kinds.
module operators_test
  use, intrinsic :: iso_fortran_env
  use checks, only: expect, expect_refusal
  use onepass, only: tensor, wrap
  implicit none
  private
  public :: test_operators

contains

  subroutine test_operators()
!#for k in numbers
!#for l in numbers
    call test_@k.name@_with_@l.name@()
!#end
!#end
!#for k in logicals
    call test_@k.name@()
!#end
    call test_plain_arrays()
    call test_refusals()
  end subroutine
!#for k in numbers
!#for l in numbers

  subroutine test_@k.name@_with_@l.name@()
    @k.type@, target :: x(4)
    @l.type@, target :: y(4), s
    type(tensor) :: a, b
    integer :: ulps

    x = [-5, 2, 3, 4]
    y = [3, 1, 3, 2]
    s = 3
    call wrap(a, x)
    call wrap(b, y)
!#for o in operators_on_numbers
    ulps = 4*index('@o.name@', 'pow')
    call expect('@k.name@ @o.symbol@ @l.name@', a @o.symbol@ b, x @o.symbol@ y, ulps)
    call expect('@k.name@ @o.symbol@ scalar @l.name@', a @o.symbol@ s, x @o.symbol@ s, ulps)
    call expect('scalar @l.name@ @o.symbol@ @k.name@', s @o.symbol@ a, s @o.symbol@ x, ulps)
!#end
    call expect('signs', -a + (+b), -x + (+y))
  end subroutine
!#end
!#end
!#for k in logicals

  subroutine test_@k.name@()
    @k.type@, target :: x(4), y(4), s
    type(tensor) :: a, b

    x = [.true., .true., .false., .false.]
    y = [.true., .false., .true., .false.]
    s = .true.
    call wrap(a, x)
    call wrap(b, y)
!#for o in operators_on_logicals
    call expect('@k.name@ @o.symbol@', a @o.symbol@ b, logical(x @o.symbol@ y))
    call expect('@k.name@ @o.symbol@ scalar', a @o.symbol@ s, logical(x @o.symbol@ s))
    call expect('array @o.symbol@ @k.name@', y @o.symbol@ a, logical(y @o.symbol@ x))
!#end
    b = .not. a
    call expect('@k.name@ is written', a .neqv. y, [.true., .true., .true., .true.])
  end subroutine
!#end

  subroutine test_plain_arrays()
    real(real64), target :: x(2, 3), column(2, 1)
    real(real32), target :: tenth(2)
    type(tensor) :: a, c, t
    integer :: i

    x = reshape([(i, i=1, 6)], [2, 3])
    column = reshape([10, 20], [2, 1])
    tenth = 0.1
    call wrap(a, x)
    call wrap(c, column)
    call wrap(t, tenth)
    call expect('temporary arrays', (x + 1)*a - x(2:1:-1, :), (x + 1)*x - x(2:1:-1, :))
    call expect('an extent of 1', a + c, x + spread(column(:, 1), 2, 3))
    call expect('a scalar keeps its digits', t*0.1_real64, tenth*0.1_real64)
    call expect('a long expression', a + a*2 + a*3 + a*4 + a*5 + a*6 + a*7 + (a*8 + a*9)*(a - 1), &
                28*x + 17*x*(x - 1))
    call expect('many functions in a row', -(-(-(-(-(-(-(-(-a)))))))), -x)
  end subroutine

  subroutine test_refusals()
    type(tensor) :: a, b, v, unset

    a = reshape([1, 2, 3, 4, 5, 6], [2, 3])
    b = reshape([1, 2, 3, 4, 5, 6], [3, 2])
    v = [1, 2]
    call expect_refusal(a + b, 'add: the shapes (2, 3) and (3, 2)')
    call expect_refusal(a*v, '(2, 3) and (2) differ in rank; use spread')
    call expect_refusal(a + (a > 1), 'cannot mix int32 with logical')
    call expect_refusal(a .and. a, 'takes logical values, not int32')
    call expect_refusal(a + unset, 'before it is wrapped or assigned')
  end subroutine
end module operators_test
