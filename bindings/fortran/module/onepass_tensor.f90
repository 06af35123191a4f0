!> The tensor type. Operators and assignment are bound to it, so they come along with its name.
module onepass_tensor
  use, intrinsic :: iso_c_binding, only: c_int, c_int32_t, c_int64_t, c_loc
  use, intrinsic :: iso_fortran_env, only: int8, int16, int32, int64, real32, real64
  use onepass_codes
  use onepass_record
  use onepass_status, only: finish
  implicit none
  private
  public :: state_of, assign_state, assign_array, inquire_state, facts_of

  !> An array that it wraps or owns, or an expression that is not yet evaluated.
  type, public :: tensor
    type(tensor_state) :: state  !< for Onepass's own modules; its contents are private
  contains
    private
    procedure, public, non_overridable :: rank => tensor_rank
    procedure, public, non_overridable :: kind => tensor_kind
    procedure, public, non_overridable :: is_integer, is_real, is_logical
    procedure, non_overridable :: assign_tensor
    generic, public :: assignment(=) => assign_tensor
!#for k in kinds
    procedure, non_overridable :: assign_from_@k.name@
    procedure, non_overridable, pass(value) :: assign_to_@k.name@
    generic, public :: assignment(=) => assign_from_@k.name@, assign_to_@k.name@
!#end
!#for o in unary_operators
    procedure, non_overridable :: @o.name@_of
    generic, public :: operator(@o.symbol@) => @o.name@_of
!#end
!#for o in binary_operators
    procedure, non_overridable :: @o.name@_of
    generic, public :: operator(@o.symbol@) => @o.name@_of
!#end
!#for o in plain_operators
    procedure, non_overridable :: @o.name@_by_@o.kind@
    procedure, non_overridable, pass(b) :: @o.name@_of_@o.kind@
    generic, public :: operator(@o.symbol@) => @o.name@_by_@o.kind@, @o.name@_of_@o.kind@
!#end
  end type

  type, bind(c), public :: tensor_facts
    integer(c_int32_t) :: status, code, rank, bytes
    integer(c_int64_t) :: extents(15)
  end type

  interface
    integer(c_int) function assign_state(destination, value) bind(c, name='onepass_fortran_assign')
      import
      type(*), target :: destination, value
    end function

    integer(c_int) function assign_array(array, code, value) &
      bind(c, name='onepass_fortran_assign_array')
      import
      type(*), intent(inout), target :: array(..)
      integer(c_int), value :: code
      type(*), target :: value
    end function

    pure subroutine inquire_state(state, facts) bind(c, name='onepass_fortran_inquire')
      import
      type(*), intent(in), target :: state
      type(tensor_facts), intent(out) :: facts
    end subroutine
  end interface

contains

  !> Null where the tensor is absent, so that the result is an absent argument in turn.
  function state_of(x) result(state)
    type(tensor), optional, target :: x
    type(tensor_state), pointer :: state

    state => null()
    if (present(x)) state => x%state
  end function

  pure type(tensor_facts) function facts_of(x) result(facts)
    class(tensor), intent(in) :: x

    call inquire_state(x%state, facts)
    call finish(facts%status)
  end function

  pure integer function tensor_rank(self)
    class(tensor), intent(in) :: self
    type(tensor_facts) :: facts

    facts = facts_of(self)
    tensor_rank = facts%rank
  end function

  !> A logical tensor's values have the default kind, however they are stored.
  pure integer function tensor_kind(self)
    class(tensor), intent(in) :: self
    type(tensor_facts) :: facts

    facts = facts_of(self)
    tensor_kind = merge(kind(.true.), facts%bytes, facts%code == type_logical8)
  end function

  pure logical function has_type(x, first, last)
    class(tensor), intent(in) :: x
    integer, intent(in) :: first, last
    type(tensor_facts) :: facts

    facts = facts_of(x)
    has_type = first <= facts%code .and. facts%code <= last
  end function

  pure logical function is_integer(self)
    class(tensor), intent(in) :: self

    is_integer = has_type(self, type_int8, type_int64)
  end function

  pure logical function is_real(self)
    class(tensor), intent(in) :: self

    is_real = has_type(self, type_real32, type_real64)
  end function

  pure logical function is_logical(self)
    class(tensor), intent(in) :: self

    is_logical = has_type(self, type_logical8, type_logical8)
  end function

  impure elemental subroutine assign_tensor(self, value)
    class(tensor), intent(inout), target :: self
    class(tensor), intent(in), target :: value

    call finish(assign_state(self%state, value%state))
  end subroutine
!#for k in kinds

  subroutine assign_from_@k.name@(self, value)
    class(tensor), intent(inout), target :: self
    @k.type@, intent(in), target :: value(..)
    type(tensor_state), target :: source

    call refer(source, value, @k.code@)
    call finish(assign_state(self%state, source))
  end subroutine

  subroutine assign_to_@k.name@(array, value)
    @k.type@, intent(inout), target :: array(..)
    class(tensor), intent(in), target :: value
    integer :: status

    status = assign_array(array, @k.code@, value%state)
    if (status /= 0) call finish(status)
  end subroutine
!#end
!#for o in unary_operators

  type(tensor) function @o.name@_of(a) result(r)
    class(tensor), intent(in), target :: a

    call unary(r%state, op_@o.name@, a%state)
  end function
!#end
!#for o in binary_operators

  type(tensor) function @o.name@_of(a, b) result(r)
    class(tensor), intent(in), target :: a, b

    if (record_binary(r%state, op_@o.name@, a%state, b%state)) return
    call apply(r%state, op_@o.name@, a%state, b%state)
  end function
!#end
!#for o in plain_operators

  type(tensor) function @o.name@_by_@o.kind@(a, b) result(r)
    class(tensor), intent(in), target :: a
    @o.type@, intent(in), target :: b(..)

    if (rank(b) == 0) then
      if (record_scalar_second(r%state, op_@o.name@, a%state, c_loc(b), @o.code@)) return
    end if
    call plain_second(r%state, op_@o.name@, a%state, b, @o.code@)
  end function

  type(tensor) function @o.name@_of_@o.kind@(a, b) result(r)
    @o.type@, intent(in), target :: a(..)
    class(tensor), intent(in), target :: b

    if (rank(a) == 0) then
      if (record_scalar_first(r%state, op_@o.name@, c_loc(a), @o.code@, b%state)) return
    end if
    call plain_first(r%state, op_@o.name@, a, @o.code@, b%state)
  end function
!#end
end module onepass_tensor
