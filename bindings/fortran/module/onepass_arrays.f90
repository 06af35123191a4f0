!> Sections, inquiries and functions that rearrange elements.
module onepass_arrays
  use, intrinsic :: iso_fortran_env, only: int8, int16, int32, int64, real32, real64
  use onepass_codes
  use onepass_record
  use onepass_status, only: report, value_error
  use onepass_tensor, only: tensor, tensor_facts, facts_of, state_of
  implicit none
  private
  public :: span, at, section, element, subscripts_of, size, shape
  public :: transpose, permute, spread, reshape, full, take, cshift, eoshift, diff
  public :: pack, unpack, concat

  !> One subscript of a section, from `span` or `at`.
  type, public :: subscript
    private
    integer :: form = 0, first = 0, last = 0, stride = 1
  end type
  integer, parameter :: has_first = 1, has_last = 2, is_single = 4

  interface size
    module procedure size_of
  end interface
  interface shape
    module procedure shape_of
  end interface
  interface transpose
    module procedure transpose_of
  end interface
  interface spread
    module procedure spread_of
  end interface
  interface reshape
    module procedure reshape_of
  end interface
  interface cshift
    module procedure cshift_of
  end interface
  interface unpack
    module procedure unpack_of
  end interface
  interface pack
    module procedure pack_of, pack_by_plain
  end interface
  interface eoshift
    module procedure eoshift_of
  end interface
!#for k in kinds
  interface full
    module procedure full_of_@k.name@
  end interface
  interface eoshift
    module procedure eoshift_with_@k.name@
  end interface
  interface unpack
    module procedure unpack_with_@k.name@
  end interface
!#end

contains

  !> The triplet `first:last:stride`, of which any part may be left out.
  elemental type(subscript) function span(first, last, stride)
    integer, intent(in), optional :: first, last, stride

    span%form = merge(has_first, 0, present(first)) + merge(has_last, 0, present(last))
    if (present(first)) span%first = first
    if (present(last)) span%last = last
    if (present(stride)) span%stride = stride
  end function

  !> A single index, which drops its dimension.
  elemental type(subscript) function at(index)
    integer, intent(in) :: index

    at = subscript(has_first + has_last + is_single, index, index, 1)
  end function

  !> As bridge/value.hpp's `section_map` takes them.
  pure function subscripts_of(subscripts) result(values)
    type(subscript), intent(in) :: subscripts(:)
    integer, allocatable :: values(:)

    values = transfer(subscripts, [0])
  end function

  type(tensor) function section(array, subscripts) result(r)
    type(tensor), intent(in), target :: array
    type(subscript), intent(in) :: subscripts(:)

    call apply(r%state, op_section, array%state, vector(subscripts_of(subscripts)))
  end function

  type(tensor) function element(array, indices) result(r)
    type(tensor), intent(in), target :: array
    integer, intent(in) :: indices(:)

    call apply(r%state, op_section, array%state, vector(subscripts_of(at(indices))))
  end function

  pure integer function size_of(array, dim)
    type(tensor), intent(in) :: array
    integer, intent(in), optional :: dim
    type(tensor_facts) :: facts
    integer(int64) :: count

    facts = facts_of(array)
    count = product(facts%extents(:facts%rank))
    if (present(dim)) then
      if (dim < 1 .or. dim > facts%rank) call report(value_error, 'size: the tensor has no such dim')
      count = facts%extents(dim)
    end if
    if (count > huge(0)) call report(value_error, 'size: it does not fit a default integer')
    size_of = int(count)
  end function

  pure function shape_of(source) result(extents)
    type(tensor), intent(in) :: source
    integer, allocatable :: extents(:)
    integer :: dim

    extents = [(size_of(source, dim), dim=1, source%rank())]
  end function

  type(tensor) function transpose_of(matrix) result(r)
    type(tensor), intent(in), target :: matrix

    call unary(r%state, op_transpose, matrix%state)
  end function

  !> Dimension `i` of the result is dimension `order(i)` of the array.
  type(tensor) function permute(array, order) result(r)
    type(tensor), intent(in), target :: array
    integer, intent(in) :: order(:)

    call apply(r%state, op_permute, array%state, vector(order))
  end function

  type(tensor) function spread_of(source, dim, ncopies) result(r)
    type(tensor), intent(in), target :: source
    integer, intent(in) :: dim, ncopies

    call ternary(r%state, op_spread, source%state, setting(dim), setting(ncopies))
  end function

  type(tensor) function reshape_of(source, shape) result(r)
    type(tensor), intent(in), target :: source
    integer, intent(in) :: shape(:)

    call apply(r%state, op_reshape, source%state, vector(shape))
  end function

  !> Looks up `indices` along `dim`, whose place their shape takes. Here and below, `dim` is 1 by
  !> default.
  type(tensor) function take(array, indices, dim) result(r)
    type(tensor), intent(in), target :: array, indices
    integer, intent(in), optional :: dim

    call apply(r%state, op_take, array%state, indices%state, setting(dim))
  end function

  type(tensor) function cshift_of(array, shift, dim) result(r)
    type(tensor), intent(in), target :: array
    integer, intent(in) :: shift
    integer, intent(in), optional :: dim

    call apply(r%state, op_cshift, array%state, setting(shift), setting(dim))
  end function

  type(tensor) function eoshift_of(array, shift, boundary, dim) result(r)
    type(tensor), intent(in), target :: array
    integer, intent(in) :: shift
    type(tensor), intent(in), optional, target :: boundary
    integer, intent(in), optional :: dim

    call apply(r%state, op_eoshift, array%state, setting(shift), state_of(boundary), setting(dim))
  end function

  !> Differences of neighbours.
  type(tensor) function diff(array, dim) result(r)
    type(tensor), intent(in), target :: array
    integer, intent(in), optional :: dim

    call apply(r%state, op_diff, array%state, setting(dim))
  end function

  type(tensor) function pack_of(array, mask) result(r)
    type(tensor), intent(in), target :: array, mask

    call apply(r%state, op_pack, array%state, mask%state)
  end function

  type(tensor) function pack_by_plain(array, mask) result(r)
    type(tensor), intent(in), target :: array
    logical, intent(in) :: mask(..)

    call apply(r%state, op_pack, array%state, held(mask, default_logical))
  end function

  type(tensor) function unpack_of(vector, mask, field) result(r)
    type(tensor), intent(in), target :: vector, mask, field

    call apply(r%state, op_unpack, vector%state, mask%state, field%state)
  end function

  type(tensor) function concat(a, b, dim) result(r)
    type(tensor), intent(in), target :: a, b
    integer, intent(in), optional :: dim

    call apply(r%state, op_concat, a%state, b%state, setting(dim))
  end function
!#for k in kinds

  type(tensor) function full_of_@k.name@(shape, value) result(r)
    integer, intent(in) :: shape(:)
    @k.type@, intent(in) :: value

    call apply(r%state, op_full, vector(shape), held(value, @k.code@))
  end function

  type(tensor) function eoshift_with_@k.name@(array, shift, boundary, dim) result(r)
    type(tensor), intent(in), target :: array
    integer, intent(in) :: shift
    @k.type@, intent(in) :: boundary
    integer, intent(in), optional :: dim

    call apply(r%state, op_eoshift, array%state, setting(shift), held(boundary, @k.code@), setting(dim))
  end function

  type(tensor) function unpack_with_@k.name@(vector, mask, field) result(r)
    type(tensor), intent(in), target :: vector, mask
    @k.type@, intent(in) :: field(..)

    call apply(r%state, op_unpack, vector%state, mask%state, held(field, @k.code@))
  end function
!#end
end module onepass_arrays
