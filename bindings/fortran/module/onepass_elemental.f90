!> Element-wise functions, for each mixture of tensors and plain values. Those that share a name
!> with an intrinsic extend it.
module onepass_elemental
  use, intrinsic :: iso_fortran_env, only: int8, int16, int32, int64, real32, real64
  use onepass_codes
  use onepass_record
  use onepass_tensor, only: tensor
  implicit none
  private
!#for f in elemental_names
  public :: @f.name@
!#end
!#for f in elemental_1

  interface @f.generic@
    module procedure @f.name@_of
  end interface
!#end
!#for f in elemental_2

  interface @f.generic@
    module procedure @f.name@_of
!#for k in numbers
    module procedure @f.name@_by_@k.name@, @f.name@_of_@k.name@
!#end
  end interface
!#end
!#for f in elemental_3

  interface @f.generic@
    module procedure @f.name@_of
!#for k in numbers
!#for m in mixtures
    module procedure @f.name@_@m.name@_@k.name@
!#end
!#end
  end interface
!#end
!#for f in conversion

  public :: @f.name@
  interface @f.name@
    module procedure @f.name@_of
  end interface
!#end

  public :: merge
  interface merge
    module procedure merge_of, merge_by_plain
!#for k in kinds
    module procedure merge_by_plain_first_@k.name@, merge_by_plain_second_@k.name@
!#for m in choices
    module procedure merge_@m.name@_@k.name@
!#end
!#end
  end interface

contains

  !> Records a function of three operands, of which the plain ones have this type.
  subroutine mixed(r, op, code, a, b, c, plain_a, plain_b, plain_c)
    type(tensor), intent(inout), target :: r
    integer, value :: op, code
    type(tensor), intent(in), optional, target :: a, b, c
    type(*), intent(in), optional :: plain_a(..), plain_b(..), plain_c(..)

    if (present(a) .and. present(b)) then
      call ternary(r%state, op, a%state, b%state, held(plain_c, code))
    else if (present(a) .and. present(c)) then
      call ternary(r%state, op, a%state, held(plain_b, code), c%state)
    else if (present(b) .and. present(c)) then
      call ternary(r%state, op, held(plain_a, code), b%state, c%state)
    else if (present(a)) then
      call ternary(r%state, op, a%state, held(plain_b, code), held(plain_c, code))
    else if (present(b)) then
      call ternary(r%state, op, held(plain_a, code), b%state, held(plain_c, code))
    else
      call ternary(r%state, op, held(plain_a, code), held(plain_b, code), c%state)
    end if
  end subroutine
!#for f in elemental_1

  type(tensor) function @f.name@_of(a) result(r)
    type(tensor), intent(in), target :: a

    call unary(r%state, op_@f.name@, a%state)
  end function
!#end
!#for f in elemental_2

  type(tensor) function @f.name@_of(a, b) result(r)
    type(tensor), intent(in), target :: a, b

    call binary(r%state, op_@f.name@, a%state, b%state)
  end function
!#for k in numbers

  type(tensor) function @f.name@_by_@k.name@(a, b) result(r)
    type(tensor), intent(in), target :: a
    @k.type@, intent(in) :: b(..)

    call plain_second(r%state, op_@f.name@, a%state, b, @k.code@)
  end function

  type(tensor) function @f.name@_of_@k.name@(a, b) result(r)
    @k.type@, intent(in) :: a(..)
    type(tensor), intent(in), target :: b

    call plain_first(r%state, op_@f.name@, a, @k.code@, b%state)
  end function
!#end
!#end
!#for f in elemental_3

  type(tensor) function @f.name@_of(a, b, c) result(r)
    type(tensor), intent(in), target :: a, b, c

    call ternary(r%state, op_@f.name@, a%state, b%state, c%state)
  end function
!#for k in numbers
!#for m in mixtures

  type(tensor) function @f.name@_@m.name@_@k.name@(a, b, c) result(r)
    @m.a@ :: a
    @m.b@ :: b
    @m.c@ :: c

    call mixed(r, op_@f.name@, @k.code@, @m.a_keyword@=a, @m.b_keyword@=b, @m.c_keyword@=c)
  end function
!#end
!#end
!#end
!#for f in conversion

  type(tensor) function @f.name@_of(a, kind) result(r)
    type(tensor), intent(in), target :: a
    integer, intent(in), optional :: kind

    if (present(kind)) then
      call binary(r%state, op_@f.name@, a%state, setting(kind))
    else
      call binary(r%state, op_@f.name@, a%state, setting(int32))
    end if
  end function
!#end

  type(tensor) function merge_of(tsource, fsource, mask) result(r)
    type(tensor), intent(in), target :: tsource, fsource, mask

    call ternary(r%state, op_merge, tsource%state, fsource%state, mask%state)
  end function

  type(tensor) function merge_by_plain(tsource, fsource, mask) result(r)
    type(tensor), intent(in), target :: tsource, fsource
    logical, intent(in) :: mask(..)

    call mixed(r, op_merge, default_logical, tsource, fsource, plain_c=mask)
  end function
!#for k in kinds

  type(tensor) function merge_by_plain_first_@k.name@(tsource, fsource, mask) result(r)
    @k.type@, intent(in) :: tsource(..)
    type(tensor), intent(in), target :: fsource
    logical, intent(in) :: mask(..)

    call ternary(r%state, op_merge, held(tsource, @k.code@), fsource%state, held(mask, default_logical))
  end function

  type(tensor) function merge_by_plain_second_@k.name@(tsource, fsource, mask) result(r)
    type(tensor), intent(in), target :: tsource
    @k.type@, intent(in) :: fsource(..)
    logical, intent(in) :: mask(..)

    call ternary(r%state, op_merge, tsource%state, held(fsource, @k.code@), held(mask, default_logical))
  end function
!#for m in choices

  type(tensor) function merge_@m.name@_@k.name@(tsource, fsource, mask) result(r)
    @m.a@ :: tsource
    @m.b@ :: fsource
    @m.c@ :: mask

    call mixed(r, op_merge, @k.code@, @m.a_keyword@=tsource, @m.b_keyword@=fsource, c=mask)
  end function
!#end
!#end
end module onepass_elemental
