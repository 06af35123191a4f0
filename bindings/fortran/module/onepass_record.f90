!> What a tensor holds, and the recording of operations in it. See bridge/record.hpp.
module onepass_record
  use, intrinsic :: iso_c_binding
  use onepass_codes, only: type_int64
  use onepass_status, only: finish
  implicit none
  private
  public :: apply, unary, binary, ternary, plain_first, plain_second
  ! Operators try these first themselves, which saves a call.
  public :: record_binary, record_scalar_first, record_scalar_second
  public :: held, refer, setting, switch, vector

  type :: block_storage
    integer(c_int64_t), allocatable :: words(:)
  end type

  type, public :: tensor_state
    private
    integer(c_int64_t) :: first_entry(2) = 0
    integer(c_int64_t) :: other_entries(28)
    type(block_storage), allocatable :: storage
  end type

  ! Each `type(*)` scalar is a `tensor_state`, apart from those followed by their type's code.
  interface
    integer(c_int) function record_call(r, op, a, b, c, d, e, f) bind(c, name='onepass_fortran_call')
      import
      type(*), target :: r
      integer(c_int), value :: op
      type(*), optional, target :: a, b, c, d, e, f
    end function

    logical(c_bool) function record_unary(r, op, a) bind(c, name='onepass_fortran_unary')
      import
      type(*), target :: r, a
      integer(c_int), value :: op
    end function

    logical(c_bool) function record_binary(r, op, a, b) bind(c, name='onepass_fortran_binary')
      import
      type(*), target :: r, a, b
      integer(c_int), value :: op
    end function

    logical(c_bool) function record_ternary(r, op, a, b, c) bind(c, name='onepass_fortran_ternary')
      import
      type(*), target :: r, a, b, c
      integer(c_int), value :: op
    end function

    logical(c_bool) function record_scalar_first(r, op, a, code, b) &
      bind(c, name='onepass_fortran_scalar_first')
      import
      type(*), target :: r, b
      integer(c_int), value :: op, code
      type(c_ptr), value :: a
    end function

    logical(c_bool) function record_scalar_second(r, op, a, b, code) &
      bind(c, name='onepass_fortran_scalar_second')
      import
      type(*), target :: r, a
      integer(c_int), value :: op, code
      type(c_ptr), value :: b
    end function

    integer(c_int) function record_plain(r, x, code, copy) bind(c, name='onepass_fortran_hold')
      import
      type(*), target :: r
      type(*), intent(in), target :: x(..)
      integer(c_int), value :: code
      logical(c_bool), value :: copy
    end function

    subroutine record_setting(r, value) bind(c, name='onepass_fortran_setting')
      import
      type(*), target :: r
      integer(c_int), intent(in), optional :: value
    end subroutine
  end interface

contains

  type(c_ptr) function block_of(address) bind(c, name='onepass_fortran_block')
    type(c_ptr), value :: address
    type(tensor_state), pointer :: state

    call c_f_pointer(address, state)
    block_of = c_null_ptr
    if (allocated(state%storage)) block_of = c_loc(state%storage%words)
  end function

  type(c_ptr) function allocate_block(address, words) bind(c, name='onepass_fortran_allocate')
    type(c_ptr), value :: address
    integer(c_int64_t), value :: words
    type(tensor_state), pointer :: state
    type(block_storage), allocatable :: storage
    integer :: status

    call c_f_pointer(address, state)
    allocate_block = c_null_ptr
    if (words /= 0) then
      allocate (storage, stat=status)
      if (status == 0) allocate (storage%words(words), stat=status)
      if (status /= 0) return
    end if
    if (allocated(state%storage)) deallocate (state%storage)
    call move_alloc(storage, state%storage)
    allocate_block = block_of(address)
  end function

  !> Records any function. The procedures after it are quicker for element-wise ones.
  subroutine apply(r, op, a, b, c, d, e, f)
    type(tensor_state), intent(inout), target :: r
    integer, value :: op
    type(tensor_state), optional, target :: a, b, c, d, e, f

    call finish(record_call(r, op, a, b, c, d, e, f))
  end subroutine

  subroutine unary(r, op, a)
    type(tensor_state), target :: r, a
    integer, value :: op

    if (.not. record_unary(r, op, a)) call apply(r, op, a)
  end subroutine

  subroutine binary(r, op, a, b)
    type(tensor_state), target :: r, a, b
    integer, value :: op

    if (.not. record_binary(r, op, a, b)) call apply(r, op, a, b)
  end subroutine

  subroutine ternary(r, op, a, b, c)
    type(tensor_state), target :: r, a, b, c
    integer, value :: op

    if (.not. record_ternary(r, op, a, b, c)) call apply(r, op, a, b, c)
  end subroutine

  subroutine plain_first(r, op, a, code, b)
    type(tensor_state), target :: r, b
    integer, value :: op, code
    type(*), intent(in), target :: a(..)

    if (rank(a) == 0) then
      if (record_scalar_first(r, op, c_loc(a), code, b)) return
    end if
    call apply(r, op, held(a, code), b)
  end subroutine

  subroutine plain_second(r, op, a, b, code)
    type(tensor_state), target :: r, a
    integer, value :: op, code
    type(*), intent(in), target :: b(..)

    if (rank(b) == 0) then
      if (record_scalar_second(r, op, a, c_loc(b), code)) return
    end if
    call apply(r, op, a, held(b, code))
  end subroutine

  !> A copy of a plain scalar or array, which may be a temporary.
  type(tensor_state) function held(x, code) result(r)
    type(*), intent(in) :: x(..)
    integer, value :: code

    call finish(record_plain(r, x, code, .true._c_bool))
  end function

  !> The same without the copy, for use while the caller has `x`.
  subroutine refer(r, x, code)
    type(tensor_state), intent(inout), target :: r
    type(*), intent(in), target :: x(..)
    integer, value :: code

    call finish(record_plain(r, x, code, .false._c_bool))
  end subroutine

  !> An integer argument such as `dim`, which may be absent.
  type(tensor_state) function setting(value) result(r)
    integer, intent(in), optional :: value

    call record_setting(r, value)
  end function

  !> A logical argument such as `back`, which is false if absent.
  type(tensor_state) function switch(value) result(r)
    logical, intent(in), optional :: value
    integer :: flag

    flag = 0
    if (present(value)) flag = merge(1, 0, value)
    call record_setting(r, flag)
  end function

  !> An argument such as `shape`.
  type(tensor_state) function vector(values) result(r)
    integer, intent(in) :: values(:)

    call finish(record_plain(r, int(values, c_int64_t), type_int64, .true._c_bool))
  end function
end module onepass_record
