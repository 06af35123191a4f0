!> Nothing leaks or dangles. A leak checker sees more of this than the checks here do.
module lifetimes_test
  use, intrinsic :: iso_c_binding, only: c_size_t
  use checks
  implicit none
  private
  public :: test_lifetimes

  type :: model
    type(tensor) :: field
    type(tensor) :: tracers(2)
  end type

  type, bind(c) :: heap_statistics
    integer(c_size_t) :: before(7), in_use, after(2)
  end type

  interface
    type(heap_statistics) function mallinfo2() bind(c)
      import
    end function
  end interface

contains

  subroutine test_lifetimes()
    call test_function_results()
    call test_inlined_result()
    call test_copies()
    call test_arrays_of_tensors()
    call test_derived_types()
    call test_long_loop()
  end subroutine

  !> It returns storage of its own, from a local tensor, and uses its argument twice.
  type(tensor) function squared_less_one(x) result(r)
    type(tensor), intent(in) :: x
    type(tensor) :: local

    local = x - 1
    r = local*(x + 1)
  end function

  type(tensor) function doubled(x) result(r)
    type(tensor), intent(in) :: x

    r = 2*x
  end function

  subroutine test_function_results()
    type(tensor) :: a, c

    a = [1, 2, 3]
    c = doubled(a)*a + doubled(doubled(a)) + (a)
    call expect('results as operands', c, [7, 18, 33])
    c = (squared_less_one(a + sum(a)))*2 - squared_less_one(doubled(a))
    call expect('expressions as arguments', c, [93, 111, 125])
  end subroutine

  subroutine test_inlined_result()
    type(tensor) :: a, c
    integer :: i

    a = [1, 2, 3]
    do i = 1, 3
      c = (copy_of(a) + i)*2
    end do
    call expect('an inlined function', c, [8, 10, 12])
  contains
    type(tensor) function copy_of(x)
      type(tensor), intent(in) :: x

      copy_of = x
    end function
  end subroutine

  subroutine test_copies()
    integer, target :: x(2)
    type(tensor), allocatable :: owner, wrapper, copy
    integer :: i

    allocate (owner, wrapper)
    owner = [1, 2]
    allocate (copy, source=owner)
    deallocate (owner)
    do i = 1, 2
      call expect('source= copies what is owned', copy + copy, [2, 4])
    end do
    deallocate (copy)

    call wrap(wrapper, x)
    allocate (copy, source=wrapper)
    deallocate (wrapper)
    copy = 7
    call check('source= wraps the same array', all(x == 7))
  end subroutine

  subroutine test_arrays_of_tensors()
    integer, target :: x(2)
    type(tensor) :: these(2), those(2)

    x = [1, 2]
    call wrap(these(1), x)
    these(2) = these(1)*10
    those = these
    these(1) = 0
    these(2) = 0
    call expect('arrays of tensors copy values', those(1) + those(2), [11, 22])
    these = those
    call check('and write through', all(x == [1, 2]))
  end subroutine

  subroutine test_derived_types()
    type(model) :: first, second

    first%field = [1, 2]
    first%tracers(1) = first%field*2
    first%tracers(2) = first%field*3
    second = first
    first%field = 0
    first%tracers(2) = 0
    call expect('derived types copy values', second%field + second%tracers(2), [4, 8])
  end subroutine

  subroutine test_long_loop()
    real(real64), target :: x(8), y(8)
    type(heap_statistics) :: early, late
    type(tensor) :: a, b, c
    integer :: i

    x = 2
    y = 3
    do i = 1, 100000
      if (i == 1000) early = mallinfo2()
      call wrap(a, x)
      call wrap(b, y)
      c = (a + b)*a
      if (mod(i, 100) == 0) call use_temporaries(c, x)
    end do
    late = mallinfo2()
    call expect('after a long loop', c, 5*x)
    call check('memory stays flat', late%in_use < early%in_use + 10000)
  end subroutine

  subroutine use_temporaries(c, x)
    type(tensor), intent(inout) :: c
    real(real64), intent(in) :: x(:)
    type(kernel) :: step

    c = doubled(c*x)/sum(c/c, 1)*2
    if (any(cshift(c, 1) /= c)) c = 0
    call step%prepare(c, c + 0)
    call step%run()
  end subroutine
end module lifetimes_test
